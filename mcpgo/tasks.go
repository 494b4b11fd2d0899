package mcpgo

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"weak"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/roundseal/roundseal/internal/serve"
	"github.com/roundseal/roundseal/internal/weakmap"
)

// The handlers of AddTaskTool bypass middleware. A hook sees their requests but
// cannot refuse one, and a filter can refuse but sees no request. So the hook runs
// the gate and leaves a pass, and the filter hides every such tool that has none.
// That also holds if the hook is gone, or a later one changes the tool's name.

// gated has the protectors that have a gate, since hooks can be shared by servers.
var gated weakmap.Map[server.MCPServer, weak.Pointer[protector]]

// A pass belongs to one request.
type pass struct {
	listing bool
	tool    string
}

var passes weakmap.Map[server.RequestProtocolInfo, pass]

func (p *protector) gateTaskTools() {
	gated.Swap(p.server, weak.Make(p))
	server.WithToolFilter(func(ctx context.Context, tools []mcp.Tool) []mcp.Tool {
		hidden := func(tool mcp.Tool) bool {
			if !offersTask(tool) || findTool(ctx, p.server, tool.Name) != nil {
				return false
			}
			held, _ := passes.Load(server.RequestProtocolInfoFromContext(ctx))
			return !held.listing && held.tool != tool.Name
		}
		if !slices.ContainsFunc(tools, hidden) {
			return tools
		}
		return slices.DeleteFunc(slices.Clone(tools), hidden)
	})(p.server)
}

func gatedProtector(ctx context.Context) *protector {
	handle, _ := gated.Load(server.ServerFromContext(ctx))
	return handle.Value()
}

func givePass(ctx context.Context, given pass) {
	if request := server.RequestProtocolInfoFromContext(ctx); request != nil {
		passes.Swap(request, given)
	}
}

func beforeList(ctx context.Context, _ any, _ *mcp.ListToolsRequest) {
	if gatedProtector(ctx) != nil {
		givePass(ctx, pass{listing: true})
	}
}

func beforeTask(ctx context.Context, _ any, req *mcp.CallToolRequest) {
	if !runsAsTask(ctx, req) {
		return
	}
	req.Params.MultiRoundTripParams = mcp.MultiRoundTripParams{}
	p := gatedProtector(ctx)
	if p == nil || findTool(ctx, p.server, req.Params.Name) != nil {
		return
	}
	x, allowed := p.toolExchange(ctx, req), false
	x.handle = func(context.Context, mcp.MultiRoundTripParams, http.Header) (none reply[*mcp.CallToolResult], _ error) {
		allowed = true
		return none, nil
	}
	out, err := x.serve(ctx)
	if allowed && err == nil {
		givePass(ctx, pass{tool: req.Params.Name})
		return
	}
	// The SDK answers "tool 'NAME' not found", so the name is the only place for the reason.
	req.Params.Name = fmt.Sprintf("%s (refused: %v)", req.Params.Name, cmp.Or(err, out.Err))
}

// runsAsTask follows the SDK, which ignores "task" for a tool that does not offer it.
func runsAsTask(ctx context.Context, req *mcp.CallToolRequest) bool {
	if req.Params.Task == nil {
		return false
	}
	tool := findTool(ctx, server.ServerFromContext(ctx), req.Params.Name)
	return tool == nil || offersTask(*tool)
}

func offersTask(tool mcp.Tool) bool {
	return tool.Execution != nil && (tool.Execution.TaskSupport == mcp.TaskSupportOptional || tool.Execution.TaskSupport == mcp.TaskSupportRequired)
}

// findTool follows the SDK too. It returns nil for a tool that is from AddTaskTool, or unknown.
func findTool(ctx context.Context, s *server.MCPServer, name string) *mcp.Tool {
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithTools); ok {
		if own, ok := session.GetSessionTools()[name]; ok {
			return &own.Tool
		}
	}
	if found := s.GetTool(name); found != nil {
		return &found.Tool
	}
	return nil
}

func describeTool(tool *mcp.Tool) serve.Tool {
	if tool == nil {
		return serve.Tool{}
	}
	hints := tool.Annotations
	described := serve.Tool{
		Title: cmp.Or(tool.Title, hints.Title), Description: tool.Description, InputSchema: &tool.InputSchema,
		ReadOnlyHint: hints.ReadOnlyHint, DestructiveHint: hints.DestructiveHint,
	}
	if tool.RawInputSchema != nil {
		described.InputSchema = &tool.RawInputSchema
	}
	return described
}
