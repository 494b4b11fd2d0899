package adapter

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

// An Error is a JSON-RPC error of ours, for an adapter to put in its SDK's type.
type Error struct {
	Code    int
	Message string
	Data    json.RawMessage

	// Cause is for the server's side, never for the client.
	Cause error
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

// Refuse returns why c cannot be sent input requests with these needs, or nil.
func (c Client) Refuse(needs Capabilities) *Error {
	if needs != 0 && c.Old && c.Unreachable {
		return &Error{
			Code: codeInternal,
			Message: "This call needs the user's input, and this transport cannot carry a question to a client older than protocol version " +
				FirstModernVersion + ". Use a newer client, stdio or a stateful HTTP session.",
		}
	}
	if missing := needs &^ c.Declared; missing != 0 {
		data, _ := json.Marshal(map[string]any{"requiredCapabilities": missing.wire()}) // cannot fail
		return &Error{Code: codeMissingCapability, Message: "This call needs a capability that the client did not declare", Data: data}
	}
	return nil
}
