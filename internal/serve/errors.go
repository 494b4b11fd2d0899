package serve

import (
	"encoding/json"
	"errors"

	"github.com/roundseal/roundseal"
)

const (
	codeInvalidParams     = -32602
	codeInternal          = -32603
	codeMissingCapability = -32021
)

// ErrUnread is the [Reply.Err] of an isError result whose text is not read.
var ErrUnread = errors.New("an isError result")

// ErrNotEntered is from an [Exchange.Run] whose call was canceled before the handler got it.
var ErrNotEntered = errors.New("the call was canceled before its handler got it")

// An Error is a JSON-RPC error of ours, for an adapter to put in its SDK's type.
type Error struct {
	Code    int
	Message string
	Data    json.RawMessage

	// Cause is for the server's side, never for the client.
	Cause error

	// Told is set if Message is for the model to act on. A tool's call then ends
	// with an isError result instead.
	Told bool
}

func (e *Error) Error() string { return e.Message }

// Opaque returns the error that tells a client no more than whether its token
// was rejected. The rejection is the one that the Python and TypeScript SDKs send.
func Opaque(cause error) *Error {
	if errors.Is(cause, roundseal.ErrRejected) {
		return &Error{
			Code:    codeInvalidParams,
			Message: "Invalid or expired requestState",
			Data:    json.RawMessage(`{"reason":"invalid_request_state"}`),
			Cause:   cause,
		}
	}
	return &Error{Code: codeInternal, Message: "Internal error", Cause: cause}
}

// tell returns the error that ends a call with this text.
func tell(text string, cause error) *Error {
	return &Error{Code: codeInternal, Message: text, Cause: cause, Told: true}
}

// refuse returns why c cannot be sent input requests with these needs, or nil.
func (c Client) refuse(needs Capabilities) *Error {
	if needs != 0 && c.Old && c.Unreachable {
		return &Error{
			Code: codeInternal,
			Message: "This call needs the user's input, and this transport cannot carry a question to a client older than protocol version " +
				FirstModernVersion + ". Use a newer client, stdio or a stateful HTTP session.",
		}
	}
	missing := needs &^ c.Declared
	if missing == MultipleChoice {
		return &Error{Code: codeInternal, Message: "This call needs a form with a multiple choice, which came with protocol version 2025-11-25. Use a newer client."}
	}
	if missing != 0 {
		data, _ := json.Marshal(map[string]any{"requiredCapabilities": missing.wire()}) // cannot fail
		return &Error{Code: codeMissingCapability, Message: "This call needs a capability that the client did not declare", Data: data}
	}
	return nil
}
