package mcpgo

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/adapter"
)

type protector struct {
	guard        *roundseal.Guard
	principal    func(context.Context, http.Header) (*roundseal.Principal, error)
	ownPrincipal bool // from Options
	server       *server.MCPServer
	hooks        *server.Hooks
}

// A handler may edit its request. Each run gets a copy of its own, because the
// original is read afterwards: to seal a pause, and for an old client's next round.

func (p *protector) tool(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		x := exchange[*mcp.CallToolResult]{
			protector: p, method: adapter.CallTool, target: req.Params.Name, header: req.Header,
			arguments: req.GetRawArguments(), received: req.Params.MultiRoundTripParams,
			inTask: runsAsTask(ctx, &req),
			handle: func(ctx context.Context, given mcp.MultiRoundTripParams, rerun bool) (reply[*mcp.CallToolResult], error) {
				own := req
				own.Params.MultiRoundTripParams, own.Header = given, adapter.HandlerHeader(req.Header, p.ownPrincipal)
				if rerun && len(req.Params.RawArguments) > 0 {
					own.Params.Arguments = decodeArguments(req.Params.RawArguments)
				}
				res, err := next(ctx, own)
				if res == nil {
					return reply[*mcp.CallToolResult]{}, err
				}
				out := readResult(res, res.Result, res.MultiRoundTripResult)
				out.IsError = res.IsError
				return out, err
			},
		}
		out, err := x.serve(ctx)
		if !out.Paused {
			return out.Result, err
		}
		res := copyOf(out.Result)
		writePause(&res.Result, &res.MultiRoundTripResult, out)
		return res, nil
	}
}

func decodeArguments(raw json.RawMessage) (arguments any) {
	_ = json.Unmarshal(raw, &arguments) // the SDK has done this once
	return arguments
}

func (p *protector) prompt(next server.PromptHandlerFunc) server.PromptHandlerFunc {
	return func(ctx context.Context, req mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		x := exchange[*mcp.GetPromptResult]{
			protector: p, method: adapter.GetPrompt, target: req.Params.Name, header: req.Header,
			arguments: req.Params.Arguments, received: req.Params.MultiRoundTripParams,
			handle: func(ctx context.Context, given mcp.MultiRoundTripParams, _ bool) (reply[*mcp.GetPromptResult], error) {
				own := req
				own.Params.MultiRoundTripParams, own.Header = given, adapter.HandlerHeader(req.Header, p.ownPrincipal)
				own.Params.Arguments = maps.Clone(req.Params.Arguments)
				res, err := next(ctx, own)
				if res == nil {
					return reply[*mcp.GetPromptResult]{}, err
				}
				return readResult(res, res.Result, res.MultiRoundTripResult), err
			},
		}
		out, err := x.serve(ctx)
		if !out.Paused {
			return out.Result, err
		}
		res := copyOf(out.Result)
		writePause(&res.Result, &res.MultiRoundTripResult, out)
		return res, nil
	}
}

func (p *protector) resource(next server.ResourceHandlerFunc) server.ResourceHandlerFunc {
	return func(ctx context.Context, req mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		x := exchange[[]mcp.ResourceContents]{
			protector: p, method: adapter.ReadResource, target: req.Params.URI, header: req.Header,
			arguments: sentArguments(req.Params.Arguments), received: req.Params.MultiRoundTripParams,
			handle: func(ctx context.Context, given mcp.MultiRoundTripParams, _ bool) (reply[[]mcp.ResourceContents], error) {
				own := req
				own.Params.MultiRoundTripParams, own.Header = given, adapter.HandlerHeader(req.Header, p.ownPrincipal)
				own.Params.Arguments = maps.Clone(req.Params.Arguments)
				contents, err := next(ctx, own)
				return reply[[]mcp.ResourceContents]{Result: contents}, err
			},
		}
		out, err := x.serve(ctx)
		if !out.Private {
			return out.Result, err
		}
		if p.server.GetHooks() != p.hooks {
			err := errors.New("the server's hooks were replaced after mcpgo.NewServer: pass them to NewServer, or add to GetHooks()")
			p.guard.Logger().ErrorContext(ctx, "roundseal: a resource cannot pause or resume", "error", err)
			return nil, wireError(adapter.Opaque(err))
		}
		return []mcp.ResourceContents{&marker{reply: out}}, nil
	}
}

func readResult[R any](res R, common mcp.Result, pause mcp.MultiRoundTripResult) reply[R] {
	return reply[R]{
		Result: res, State: pause.RequestState, Questions: pause.InputRequests,
		// The SDK sends state and questions even if ResultType was forgotten.
		Paused: common.ResultType == mcp.ResultTypeInputRequired || pause.RequestState != "" || len(pause.InputRequests) > 0,
	}
}

// copyOf returns a copy of a result, since a handler may return one to all callers.
func copyOf[T any](res *T) *T {
	if res == nil {
		return new(T)
	}
	return new(*res)
}

// writePause puts a sealed pause in the parts of a copied result.
func writePause[R any](common *mcp.Result, pause *mcp.MultiRoundTripResult, out reply[R]) {
	common.ResultType = mcp.ResultTypeInputRequired
	if common.Meta != nil { // the SDK writes to it
		common.Meta = new(*common.Meta)
		common.Meta.AdditionalFields = maps.Clone(common.Meta.AdditionalFields)
	}
	*pause = mcp.MultiRoundTripResult{RequestState: out.State, InputRequests: out.Questions}
}
