package mcpgo

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/serve"
)

type protector struct {
	serve.Setup
	principal func(context.Context, http.Header) (*roundseal.Principal, error) // nil for the default
	server    *server.MCPServer
	hooks     *server.Hooks
}

// A handler may edit its request, so it gets a copy of all that is read afterwards:
// the arguments that a pause is sealed with, and the rest if it may run again.

func (p *protector) mayRunAgain(ctx context.Context) bool {
	return p.MayRunAgain(!server.IsModernRequest(ctx))
}

func (p *protector) tool(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		x := p.toolExchange(ctx, &req)
		x.detached = x.inTask // the SDK runs middleware within the task
		x.handle = func(ctx context.Context, given mcp.MultiRoundTripParams, header http.Header) (reply[*mcp.CallToolResult], error) {
			own := req
			own.Params.MultiRoundTripParams, own.Header = given, header
			own.Params.RawArguments = bytes.Clone(req.Params.RawArguments)
			if p.mayRunAgain(ctx) || len(req.Params.RawArguments) == 0 { // a pause is sealed with the raw ones, if there are any
				own.Params.Arguments, own.Params.Meta = serve.CloneJSON(req.Params.Arguments), cloneMeta(req.Params.Meta)
			}
			res, err := next(ctx, own)
			return readToolResult(res), err
		}
		out, err := x.serve(ctx)
		return toolResult(out), err
	}
}

func (p *protector) toolExchange(ctx context.Context, req *mcp.CallToolRequest) *exchange[*mcp.CallToolResult] {
	x := &exchange[*mcp.CallToolResult]{
		protector: p, results: toolResults{}, method: serve.CallTool, target: req.Params.Name, header: req.Header,
		arguments: req.GetRawArguments(), received: req.Params.MultiRoundTripParams, progressToken: progressToken(req.Params.Meta), inTask: runsAsTask(ctx, req),
	}
	if p.Gate != nil || p.Pages != nil { // now, because the SDK has just chosen the handler
		x.tool = describeTool(findTool(ctx, p.server, req.Params.Name))
	}
	return x
}

func (p *protector) prompt(next server.PromptHandlerFunc) server.PromptHandlerFunc {
	return func(ctx context.Context, req mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		x := exchange[*mcp.GetPromptResult]{
			protector: p, results: promptResults{}, method: serve.GetPrompt, target: req.Params.Name, header: req.Header,
			arguments: req.Params.Arguments, received: req.Params.MultiRoundTripParams, progressToken: progressToken(req.Params.Meta),
			handle: func(ctx context.Context, given mcp.MultiRoundTripParams, header http.Header) (reply[*mcp.GetPromptResult], error) {
				own := req
				own.Params.MultiRoundTripParams, own.Header = given, header
				own.Params.Arguments, own.Params.Meta = maps.Clone(req.Params.Arguments), cloneMeta(req.Params.Meta)
				res, err := next(ctx, own)
				return readPromptResult(res), err
			},
		}
		out, err := x.serve(ctx)
		return promptResult(out), err
	}
}

func (p *protector) resource(next server.ResourceHandlerFunc) server.ResourceHandlerFunc {
	return func(ctx context.Context, req mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		x := exchange[[]mcp.ResourceContents]{
			protector: p, results: resourceResults{}, method: serve.ReadResource, target: req.Params.URI, header: req.Header,
			arguments: sentArguments(req.Params.Arguments), received: req.Params.MultiRoundTripParams, progressToken: progressToken(req.Params.Meta),
			handle: func(ctx context.Context, given mcp.MultiRoundTripParams, header http.Header) (reply[[]mcp.ResourceContents], error) {
				own := req
				own.Params.MultiRoundTripParams, own.Header = given, header
				own.Params.Arguments, own.Params.Meta = serve.CloneObject(req.Params.Arguments), cloneMeta(req.Params.Meta)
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
			p.Guard.Logger().ErrorContext(ctx, "roundseal: a resource cannot pause or resume", "error", err)
			return nil, wireError(serve.Opaque(err))
		}
		return []mcp.ResourceContents{&marker{reply: out}}, nil
	}
}
