package relay

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/serve"
)

// A question is an input request, with its method and params.
type question = json.RawMessage

type reply = serve.Reply[result, question]

// An exchange implements [serve.Exchange], with the server as its handler.
type exchange struct {
	call
	params, meta object
	who          introduction
	old          bool
}

// newExchange needs r.mu.
func newExchange(r *relay, m *message) *exchange {
	x := &exchange{call: call{relay: r, request: m}, params: m.child("params"), who: r.handshake}
	x.meta = x.params.child("_meta")
	// An old session may have asked for a new version and been given less, so the request decides.
	if x.old = x.meta.text(metaPrefix+"protocolVersion") < serve.FirstModernVersion; !x.old {
		x.who = introduce(x.meta, metaPrefix)
	}
	return x
}

// Call has no principal, since whoever has the server's standard input is its one caller.
func (x *exchange) Call(context.Context) (roundseal.Call, error) {
	return roundseal.Call{
		Method: x.request.method, ProtocolVersion: x.who.version,
		Target: x.params.text(targets[x.request.method]), Arguments: x.params.get("arguments"),
	}, nil
}

func (x *exchange) Answers() map[string]json.RawMessage {
	return x.params.child("inputResponses").values()
}

func (x *exchange) Tool(context.Context) (serve.Tool, bool) {
	if x.request.method != serve.CallTool {
		return serve.Tool{}, false
	}
	return x.tools.lookUp(x.params.text("name"), x), true
}

// Run sends the client's own line, unless its state or answers are not the server's.
func (x *exchange) Run(ctx context.Context, state string, answers map[string]json.RawMessage) (reply, error) {
	request := x.request
	if state != "" || len(answers) > 0 || x.params.has("requestState") || x.params.has("inputResponses") {
		params := x.params.with("requestState", quoteIfAny(state)).with("inputResponses", encodeIfAny(answers))
		request = parseMessage(append(request.with("params", params.encode()).encode(), '\n'), "")
	}
	got, err := x.forward(ctx, request)
	switch {
	case err != nil:
		return reply{}, err
	case got.err != nil && mayPause(got):
		x.warn("roundseal: the server's response is not valid JSON, so its requestState cannot be sealed, and the call failed")
		return reply{}, serve.Opaque(got.err)
	case got.has("error"):
		return reply{}, &failure{got, ctx.Err()}
	}
	out := readResult(got.child("result"))
	out.Result.line = got
	if out.Err != nil && ctx.Err() != nil { // which leaves open what the tool had done by then
		out.Err = ctx.Err()
	}
	return out, nil
}

// A failure is the server's error response.
type failure struct {
	*message
	cutShort error // set if the call had been canceled
}

func (f *failure) Error() string { return f.child("error").text("message") }
func (f *failure) Unwrap() error { return f.cutShort }

// mayPause reports whether a response is a pause or, if it cannot be read, could be one.
func mayPause(response *message) bool {
	if response.err != nil {
		return bytes.Contains(response.line, []byte(`"requestState"`))
	}
	return isPause(response.child("result"))
}
