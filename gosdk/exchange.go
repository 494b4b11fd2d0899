package gosdk

import (
	"context"
	"encoding/json"
	"maps"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/adapter"
)

type reply = adapter.Reply[mcp.Result, mcp.InputRequest]

// A request is any of the three that can pause.
type request interface {
	mcp.Request
	ProtocolVersion() string
	ClientCapabilities() *mcp.ClientCapabilities
}

// An exchange implements [adapter.Exchange].
type exchange struct {
	next         mcp.MethodHandler
	principal    func(context.Context, mcp.Request) (*roundseal.Principal, error)
	ownPrincipal bool // from Options

	request        request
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
	call = roundseal.Call{Method: x.method, ProtocolVersion: x.request.ProtocolVersion(), Target: x.target}
	switch r := x.request.(type) {
	case *mcp.CallToolRequest:
		call.Arguments = r.Params.Arguments
	case *mcp.GetPromptRequest:
		call.Arguments, _ = json.Marshal(r.Params.Arguments) // strings cannot fail
	}
	call.Principal, err = x.principal(ctx, x.request)
	return call, err
}

func (x *exchange) Answer(key string) any { return x.answers[key] }

func (x *exchange) Run(ctx context.Context, state string, answers map[string]json.RawMessage) (reply, error) {
	var req mcp.Request
	switch r := x.request.(type) {
	case *mcp.CallToolRequest:
		own := copyRequest(r, x.ownPrincipal)
		own.Params.RequestState, own.Params.InputResponses = state, decodeAnswers(answers)
		req = own
	case *mcp.GetPromptRequest:
		own := copyRequest(r, x.ownPrincipal)
		own.Params.RequestState, own.Params.InputResponses = state, decodeAnswers(answers)
		own.Params.Arguments = maps.Clone(r.Params.Arguments) // the original is hashed after the handler
		req = own
	case *mcp.ReadResourceRequest:
		own := copyRequest(r, x.ownPrincipal)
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
}](r *mcp.ServerRequest[P], ownPrincipal bool) *mcp.ServerRequest[P] {
	own := &struct { // one allocation, since every call pays for it
		request mcp.ServerRequest[P]
		params  T
		extra   mcp.RequestExtra
	}{request: *r, params: *r.Params}
	own.request.Params = &own.params
	if r.Extra != nil {
		own.extra, own.request.Extra = *r.Extra, &own.extra
		own.extra.Header = adapter.HandlerHeader(r.Extra.Header, ownPrincipal)
	}
	return &own.request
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
