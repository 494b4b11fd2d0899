package roundseal

import (
	"errors"
	"log/slog"
)

var (
	// ErrRejected matches, with [errors.Is], every refusal of a token. Any other
	// error means that the token could not be judged. Tell the client no more
	// than which of the two it was.
	ErrRejected = errors.New("roundseal: requestState rejected")

	// ErrTooLarge matches the error for a state that does not fit in a token.
	ErrTooLarge = errors.New("roundseal: the state does not fit in a token")

	// ErrRoundLimit matches the error for a pause past [Policy.MaxRounds].
	ErrRoundLimit = errors.New("roundseal: the call has reached its round limit")
)

// A Reason says why a token was rejected. It is an error that matches
// [ErrRejected], and [errors.As] finds it. It is for the operator, never for
// the client.
type Reason string

// The reasons for a rejection.
const (
	// ReasonMalformed is for text that is not a token, or not a guard's token.
	ReasonMalformed Reason = "malformed"
	// ReasonUnknownKey is for a token whose key the provider does not have.
	ReasonUnknownKey Reason = "unknown_key"
	// ReasonUnauthentic is for a token that was altered, or sealed for another
	// caller or operation. The cipher cannot tell which.
	ReasonUnauthentic Reason = "unauthentic"
	// ReasonExpired is for a token past its time.
	ReasonExpired Reason = "expired"
	// ReasonRounds is for a token whose round is past [Policy.MaxRounds].
	ReasonRounds Reason = "rounds"
	// ReasonArguments is for a retry with other arguments.
	ReasonArguments Reason = "arguments"
	// ReasonAudience is for a token of another service that has the same key.
	ReasonAudience Reason = "audience"
	// ReasonReplayed is for a token that has already resumed its call.
	ReasonReplayed Reason = "replayed"
)

// Error implements error. It is empty for the zero Reason, as in an [Event] that
// is no rejection.
func (r Reason) Error() string {
	if r == "" {
		return ""
	}
	return ErrRejected.Error() + ": " + string(r)
}

// LogValue makes slog show the bare reason, such as "expired".
func (r Reason) LogValue() slog.Value { return slog.StringValue(string(r)) }

// Unwrap returns [ErrRejected].
func (r Reason) Unwrap() error { return ErrRejected }
