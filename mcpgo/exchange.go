package mcpgo

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/panics"
	"github.com/roundseal/roundseal/internal/serve"
)

type reply[R any] = serve.Reply[R, mcp.InputRequest]

// An exchange implements [serve.Exchange].
type exchange[R any] struct {
	*protector
	results[R]
	method, target string
	header         http.Header // the handler's to edit, unless Run gives it a copy
	arguments      any         // a json.RawMessage is taken as it is
	received       mcp.MultiRoundTripParams
	progressToken  mcp.ProgressToken
	inTask         bool
	detached       bool // see serve.Client
	tool           serve.Tool

	// These are read from the header before a handler can edit it.
	overHTTP   bool
	unverified *roundseal.Principal

	handle func(ctx context.Context, given mcp.MultiRoundTripParams, header http.Header) (reply[R], error)
}

// serve never returns a pause for an old client, so the SDK's bridge stays idle.
func (x *exchange[R]) serve(ctx context.Context) (reply[R], error) {
	x.overHTTP, x.unverified = len(x.header) > 0, serve.PrincipalOf(x.header)
	if x.inTask {
		x.received = mcp.MultiRoundTripParams{}
	}
	out, err := serve.Serve(ctx, &x.Setup, x.received.RequestState, x)
	if ours, ok := err.(*serve.Error); ok { //nolint:errorlint // a handler's error passes through whole
		return out, wireError(ours)
	}
	return out, err
}

func (x *exchange[R]) Call(ctx context.Context) (call roundseal.Call, err error) {
	call = roundseal.Call{Method: x.method, ProtocolVersion: server.RequestProtocolVersion(ctx), Target: x.target}
	if raw, ok := x.arguments.(json.RawMessage); ok {
		call.Arguments = raw
	} else if call.Arguments, err = json.Marshal(x.arguments); err != nil {
		return call, err
	}
	if call.Principal = x.unverified; x.principal != nil {
		defer panics.Catch(&err, "it")
		call.Principal, err = x.principal(ctx, x.header)
	}
	return call, err
}

// sentArguments returns the arguments that a client put on a resources/read,
// as they are before the handler can change them.
func sentArguments(arguments map[string]any) any {
	if len(arguments) == 0 {
		return nil
	}
	// A template's variables are the only []string here. The URI already binds
	// them, and a replica on another SDK does not see them as arguments.
	arguments = maps.Clone(arguments)
	maps.DeleteFunc(arguments, func(_ string, value any) bool {
		_, fromTemplate := value.([]string)
		return fromTemplate
	})
	if raw, err := json.Marshal(arguments); err == nil {
		return json.RawMessage(raw)
	}
	return arguments // for Call to fail on, should the call pause
}

func (x *exchange[R]) Answers() map[string]json.RawMessage {
	return serve.RawAnswers(x.received.InputResponses)
}

func (x *exchange[R]) Tool(context.Context) (serve.Tool, bool) {
	return x.tool, x.method == serve.CallTool
}

func (x *exchange[R]) Run(ctx context.Context, state string, answers map[string]json.RawMessage) (reply[R], error) {
	given := mcp.MultiRoundTripParams{RequestState: state}
	for key, raw := range answers {
		var answer mcp.InputResponse
		if answer.UnmarshalJSON(raw) != nil || answer.DecodeFor(mcp.MCPMethod(serve.MethodOf(raw))) != nil {
			continue
		}
		if given.InputResponses == nil {
			given.InputResponses = mcp.InputResponses{}
		}
		given.InputResponses[key] = answer
	}
	header := x.header
	if x.mayRunAgain(ctx) || x.principal != nil { // nothing else reads it later
		header = header.Clone()
	}
	out, err := x.handle(ctx, given, header)
	// This is all that server.WithRecovery leaves of a panic.
	out.Panicked = err != nil && strings.HasPrefix(err.Error(), "panic recovered in ")
	return out, err
}

type errorProvider struct{ err *serve.Error }

func (p errorProvider) Error() string { return p.err.Message }

func (p errorProvider) JSONRPCError() mcp.JSONRPCError {
	details := mcp.JSONRPCErrorDetails{Code: p.err.Code, Message: p.err.Message}
	if p.err.Data != nil {
		details.Data = p.err.Data
	}
	return mcp.JSONRPCError{JSONRPC: mcp.JSONRPC_VERSION, Error: details}
}

func wireError(err *serve.Error) error { return server.NewHandlerError(errorProvider{err}) }
