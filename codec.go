package roundseal

import (
	"context"
	"encoding/json"
	"time"

	"github.com/roundseal/roundseal/internal/panics"
)

// A Principal is the authenticated caller. A nil *Principal is the anonymous
// caller. One with an empty Subject has credentials that name nobody, and
// a guard lets it neither pause nor resume.
type Principal struct {
	Issuer, Subject string
	Client          string // the OAuth client, if known
}

// State is what a token holds.
type State struct {
	Continuation  json.RawMessage // any JSON, or nil
	Method        string          // the MCP method that paused
	Round         int             // the first pause is round 1
	ExpiresAt     time.Time       // kept to the millisecond
	ID            string          // unique to the token; a guard claims it
	ArgumentsHash string
}

// A Codec turns a [State] into a token that a client can neither read nor
// change, and back. It is safe for concurrent use, and its errors quote
// neither token nor state.
type Codec interface {
	// Seal returns a token that opens only with the same aad and principal.
	Seal(ctx context.Context, state State, aad string, principal *Principal) (string, error)

	// Unseal judges authenticity alone; expiry and the rest are the guard's.
	// An error that matches [ErrRejected] means "no", any other "could not tell".
	Unseal(ctx context.Context, token, aad string, principal *Principal) (State, error)
}

// A usersCodec turns a panic of Config.Codec into "could not tell".
type usersCodec struct{ codec Codec }

func (c usersCodec) Seal(ctx context.Context, state State, aad string, principal *Principal) (_ string, err error) {
	defer panics.Catch(&err, "Config.Codec")
	return c.codec.Seal(ctx, state, aad, principal)
}

func (c usersCodec) Unseal(ctx context.Context, token, aad string, principal *Principal) (_ State, err error) {
	defer panics.Catch(&err, "Config.Codec")
	return c.codec.Unseal(ctx, token, aad, principal)
}
