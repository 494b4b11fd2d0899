package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gosdk"
)

// newGateway offers each backend's tools as BACKEND_TOOL.
//
// Backends see one shared credential, so only the gateway can tie a pause to its
// user. To the guard, a backend's requestState is a handler's plain state. The
// token is bound to the tool's name, and so to the backend.
func newGateway(ctx context.Context, guard *roundseal.Guard, backends map[string]mcp.Transport) (*mcp.Server, error) {
	gateway := mcp.NewServer(&mcp.Implementation{Name: "gateway", Version: "1"}, nil)
	gosdk.Protect(gateway, guard, nil)

	client := mcp.NewClient(&mcp.Implementation{Name: "gateway", Version: "1"}, &mcp.ClientOptions{
		// Pauses go on to the user. The guard checks what the user's client can take.
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{
			Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{},
		}},
	})
	for name, transport := range backends {
		backend, err := client.Connect(ctx, transport, nil)
		if err != nil {
			return nil, fmt.Errorf("backend %s: %w", name, err)
		}
		context.AfterFunc(ctx, func() { _ = backend.Close() })
		for tool, err := range backend.Tools(ctx, nil) {
			if err != nil {
				return nil, fmt.Errorf("backend %s: %w", name, err)
			}
			offered := *tool
			offered.Name = name + "_" + tool.Name
			gateway.AddTool(&offered, forward(backend, tool.Name))
		}
	}
	return gateway, nil
}

func forward(backend *mcp.ClientSession, tool string) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		params := &mcp.CallToolParams{Name: tool, RequestState: req.Params.RequestState, InputResponses: req.Params.InputResponses}
		if len(req.Params.Arguments) > 0 {
			params.Arguments = req.Params.Arguments
		}
		result, err := backend.CallTool(ctx, params)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInvalidParams {
			return nil, refusal // so that a backend's rejection looks like the gateway's own
		}
		if err != nil { // which may name the backend's address
			slog.ErrorContext(ctx, "a backend failed", "tool", req.Params.Name, "error", err)
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "Internal error"}
		}
		// A new result, because the backend's metadata describes the backend.
		return &mcp.CallToolResult{
			Content: result.Content, StructuredContent: result.StructuredContent, IsError: result.IsError,
			RequestState: result.RequestState, InputRequests: result.InputRequests,
		}, nil
	}
}
