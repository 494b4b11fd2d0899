package gosdk

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/serve"
)

type reply = serve.Reply[mcp.Result, mcp.InputRequest]

// An exchange implements [serve.Exchange].
type exchange struct {
	*protector
	next   mcp.MethodHandler
	caller caller // unless Options.Principal is set
	client client

	request        mcp.Request
	method, target string
	token          string
	answers        mcp.InputResponseMap

	bridged atomic.Bool // the client was asked something while the handler ran
}

// newExchange returns nil for a request that cannot pause.
func newExchange(method string, req mcp.Request) *exchange {
	if !mcp.HasParams(req) {
		return nil
	}
	switch r := req.(type) {
	case *mcp.CallToolRequest:
		return &exchange{request: r, method: method, target: r.Params.Name, token: r.Params.RequestState, answers: r.Params.InputResponses}
	case *mcp.GetPromptRequest:
		return &exchange{request: r, method: method, target: r.Params.Name, token: r.Params.RequestState, answers: r.Params.InputResponses}
	case *mcp.ReadResourceRequest:
		return &exchange{request: r, method: method, target: r.Params.URI, token: r.Params.RequestState, answers: r.Params.InputResponses}
	}
	return nil
}

func (x *exchange) Call(ctx context.Context) (call roundseal.Call, err error) {
	call = roundseal.Call{Method: x.method, ProtocolVersion: x.client.version, Target: x.target}
	switch r := x.request.(type) {
	case *mcp.CallToolRequest:
		call.Arguments = r.Params.Arguments
	case *mcp.GetPromptRequest:
		call.Arguments, _ = json.Marshal(r.Params.Arguments) // strings cannot fail
	}
	call.Principal, err = x.findPrincipal(ctx)
	return call, err
}

func (x *exchange) Answers() map[string]json.RawMessage { return serve.RawAnswers(x.answers) }

// Run gives the handler a request that it may edit, with a copy of all that is read
// afterwards. The arguments are, to seal a pause. _meta and the extra are read only by
// another run and by Options.Principal.
func (x *exchange) Run(ctx context.Context, state string, answers map[string]json.RawMessage) (reply, error) {
	whole := x.MayRunAgain(x.client.old) || x.principal != nil
	var req mcp.Request
	switch r := x.request.(type) {
	case *mcp.CallToolRequest:
		own := copyRequest(r, whole)
		own.Params.RequestState, own.Params.InputResponses = state, decodeAnswers(answers)
		own.Params.Arguments = bytes.Clone(r.Params.Arguments)
		req = own
	case *mcp.GetPromptRequest:
		own := copyRequest(r, whole)
		own.Params.RequestState, own.Params.InputResponses = state, decodeAnswers(answers)
		own.Params.Arguments = maps.Clone(r.Params.Arguments)
		req = own
	case *mcp.ReadResourceRequest:
		own := copyRequest(r, whole)
		own.Params.RequestState, own.Params.InputResponses = state, decodeAnswers(answers)
		req = own
	}
	res, err := x.next(context.WithValue(ctx, exchangeKey{}, x), x.method, req)
	if err != nil {
		return reply{}, x.bridgeError(ctx, err)
	}
	return readResult(res), nil
}

func copyRequest[T any, P interface {
	*T
	mcp.Params
}](r *mcp.ServerRequest[P], whole bool) *mcp.ServerRequest[P] {
	own := &struct { // one allocation, since every call pays for it
		request mcp.ServerRequest[P]
		params  T
	}{request: *r, params: *r.Params}
	own.request.Params = &own.params
	if whole {
		own.request.Extra = copyExtra(r.Extra)
		own.request.Params.SetMeta(serve.CloneObject(r.Params.GetMeta()))
	}
	return &own.request
}

func copyExtra(extra *mcp.RequestExtra) *mcp.RequestExtra {
	if extra == nil {
		return nil
	}
	own := *extra
	own.Header = extra.Header.Clone()
	if extra.TokenInfo != nil {
		own.TokenInfo = new(*extra.TokenInfo)
		own.TokenInfo.Extra = maps.Clone(extra.TokenInfo.Extra)
	}
	return &own
}

// decodeAnswers drops those that do not decode.
func decodeAnswers(answers map[string]json.RawMessage) mcp.InputResponseMap {
	if len(answers) == 0 {
		return nil
	}
	decoded := make(mcp.InputResponseMap, len(answers))
	for key, raw := range answers {
		// The SDK decodes answers only as part of a map.
		var one mcp.InputResponseMap
		if one.UnmarshalJSON([]byte(`{"":`+string(raw)+`}`)) == nil {
			decoded[key] = one[""]
		}
	}
	return decoded
}
