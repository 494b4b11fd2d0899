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

	request               mcp.Request
	version, capabilities any // from its _meta, which the handler may be sharing
	method, target        string
	token                 string
	answers               mcp.InputResponseMap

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

// asSent returns a request that says of the client what the original did when it came.
func (x *exchange) asSent() *mcp.CallToolRequest {
	meta := mcp.Meta{}
	for key, value := range map[string]any{mcp.MetaKeyProtocolVersion: x.version, mcp.MetaKeyClientCapabilities: x.capabilities} {
		if value != nil {
			meta[key] = value
		}
	}
	return &mcp.CallToolRequest{Session: x.session(), Params: &mcp.CallToolParamsRaw{Meta: meta}}
}

// isOld goes by the request's own version alone: an old session may have asked for
// a new one and been given less.
func (x *exchange) isOld() bool {
	version, _ := x.version.(string)
	return version < serve.FirstModernVersion
}

func (x *exchange) protocolVersion() string {
	if version, ok := x.version.(string); ok {
		return version
	}
	return x.asSent().ProtocolVersion()
}

func (x *exchange) Call(ctx context.Context) (call roundseal.Call, err error) {
	call = roundseal.Call{Method: x.method, ProtocolVersion: x.protocolVersion(), Target: x.target}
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

// Run gives the handler a request of its own to edit, because the original is read
// afterwards: to seal a pause, and for the next run.
func (x *exchange) Run(ctx context.Context, state string, answers map[string]json.RawMessage) (reply, error) {
	var req mcp.Request
	switch r := x.request.(type) {
	case *mcp.CallToolRequest:
		own := copyRequest(r, x.handlerExtra())
		own.Params.RequestState, own.Params.InputResponses = state, decodeAnswers(answers)
		own.Params.Arguments = bytes.Clone(r.Params.Arguments)
		req = own
	case *mcp.GetPromptRequest:
		own := copyRequest(r, x.handlerExtra())
		own.Params.RequestState, own.Params.InputResponses = state, decodeAnswers(answers)
		own.Params.Arguments = maps.Clone(r.Params.Arguments)
		req = own
	case *mcp.ReadResourceRequest:
		own := copyRequest(r, x.handlerExtra())
		own.Params.RequestState, own.Params.InputResponses = state, decodeAnswers(answers)
		req = own
	}
	if x.principal != nil || x.Pages != nil || x.isOld() { // then something may read the original
		req.GetParams().SetMeta(serve.CloneObject(req.GetParams().GetMeta()))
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
}](r *mcp.ServerRequest[P], extra *mcp.RequestExtra) *mcp.ServerRequest[P] {
	own := &struct { // one allocation, since every call pays for it
		request mcp.ServerRequest[P]
		params  T
	}{request: *r, params: *r.Params}
	own.request.Params, own.request.Extra = &own.params, extra
	return &own.request
}

// handlerExtra returns the request's extra, as a copy if Options.Principal may
// read the original later.
func (x *exchange) handlerExtra() *mcp.RequestExtra {
	extra := x.request.GetExtra()
	if extra == nil || x.principal == nil {
		return extra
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
