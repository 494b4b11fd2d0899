// Package serve is the policy that every SDK's adapter shares. An adapter
// only translates its SDK's types, by implementing [Exchange].
//
// A round has three steps, each in a file of that name: admit checks
// the token and the answers, run runs the gate and the handler, and settle
// finishes the call or seals its pause. A pause is delivered in the result, as
// requests to an old client, or on a page, each again in a file of that name, and
// all three come back through admit. The loop is in [Serve].
package serve

import (
	"context"
	"encoding/json"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
)

// FirstModernVersion is the protocol revision that brought requestState.
const FirstModernVersion = "2026-07-28"

// The methods that can pause.
const (
	CallTool     = "tools/call"
	GetPrompt    = "prompts/get"
	ReadResource = "resources/read"
)

// An Exchange is one request, in an SDK whose handlers return results of type R
// with input requests of type Q. No handler can change what it reports. Without a
// gate or pages, only Run is called unless the call pauses or resumes.
type Exchange[R, Q any] interface {
	// Call describes the request, but for its token. The error is from finding
	// the principal; the rest is filled in all the same.
	Call(ctx context.Context) (roundseal.Call, error)

	// Client describes the caller's side.
	Client(ctx context.Context) Client

	// Answers returns the request's inputResponses.
	Answers() map[string]json.RawMessage

	// Tool looks up the tool that is called. It returns false for any other request.
	Tool(ctx context.Context) (Tool, bool)

	// Run runs the handler on a copy of the request that has this state and
	// these answers in place of its own. The copy may share what nothing will
	// read again: see [Setup.MayRunAgain].
	Run(ctx context.Context, state string, answers map[string]json.RawMessage) (Reply[R, Q], error)

	// Refusal returns an isError result with this text, or false if the request
	// is not a tool's.
	Refusal(text string) (R, bool)

	// Append returns a copy of a tool's result with one more text.
	Append(result R, text string) R

	// Question makes the input request for an elicitation.
	Question(e Elicitation) Q

	// Inspect returns what a client must have declared to be sent q, or zero if q
	// is not a valid input request, and its parts if it is an elicitation.
	Inspect(q Q) (Capabilities, Elicitation)

	// Identify returns q or, if that is an elicitation of a URL with no id, a copy
	// with this one.
	Identify(q Q, elicitationID string) Q

	// Send asks an old client q, as a request from the server.
	Send(ctx context.Context, q Q) (answer any, err error)

	// Waiting is called before each wait: for an old client's answer, at a page, for a
	// round that another request is running, or for a tab to load the outcome.
	Waiting(ctx context.Context)

	// Progress notifies the client, if the request has a progress token. It is called
	// from another goroutine, while the request waits.
	Progress(ctx context.Context, progress float64, message string)

	// Encode returns what the client gets for a reply or an error.
	Encode(reply Reply[R, Q], err error) (kept.Reply, error)

	// Decode reads a result from Encode.
	Decode(result json.RawMessage) (Reply[R, Q], error)
}

// A Reply is a handler's result with the parts that the policy reads.
type Reply[R, Q any] struct {
	Result    R     // the zero R in a pause that package ask made
	Err       error // set for an isError result: what it says
	Paused    bool
	State     string // from Serve, the token
	Questions map[string]Q

	// Panicked is set, beside an error, if the SDK recovered the handler's panic.
	Panicked bool

	// Private is set by Serve if the call paused or resumed, and so must not be cached.
	Private bool
}

// An Elicitation is a form or, if URL is set, a page to visit.
type Elicitation = journal.Elicitation

// A Tool is what a tool says of itself. The zero Tool stands for one that cannot
// be looked up.
type Tool struct {
	Title, Description            string
	InputSchema                   any // that encoding/json can write
	ReadOnlyHint, DestructiveHint *bool
}

func (t Tool) readOnly() bool { return t.ReadOnlyHint != nil && *t.ReadOnlyHint }

// destructive applies the specification's default. Read-only wins, because mcp-go
// marks every new tool destructive.
func (t Tool) destructive() bool {
	return !t.readOnly() && (t.DestructiveHint == nil || *t.DestructiveHint)
}

// Describe returns a call of t as a rule gets it.
func (t Tool) Describe(call roundseal.Call) gate.Call {
	described := gate.Call{
		Tool: call.Target, Title: t.Title,
		ReadOnly: t.readOnly(), Destructive: t.destructive(),
		Arguments: append(json.RawMessage(nil), call.Arguments...), // a rule may edit its own
	}
	if call.Principal != nil {
		described.Principal = new(*call.Principal)
	}
	return described
}

// A Client is what the policy knows of the caller's side.
type Client struct {
	Name     string // that it gives itself, if the request or its session says
	Declared Capabilities

	// Old is set before 2026-07-28: questions must go as requests from the server.
	Old bool

	// Unreachable is set if the transport cannot carry such a request.
	Unreachable bool

	// OverHTTP is set if the client can hang up without the request's context ending.
	OverHTTP bool

	// InTask is set if the call runs as a task, which can ask only on a page.
	InTask bool

	// Detached is set if that task has been created, so that no request waits for it.
	Detached bool

	// Workers is how many calls the transport serves at once, or zero for any number.
	Workers int
}

// RawAnswers is for [Exchange.Answers].
func RawAnswers[A any](answers map[string]A) map[string]json.RawMessage {
	raw := make(map[string]json.RawMessage, len(answers))
	for key, answer := range answers {
		raw[key], _ = json.Marshal(answer) // one that fails is no answer
	}
	return raw
}
