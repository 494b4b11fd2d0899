package mcpgo

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// addingHooks is held because several servers may share one Hooks.
var addingHooks sync.Mutex

// addHooks puts our hooks before the user's. They go into the user's own value,
// so that hooks added to it later keep working.
func addHooks(s *server.MCPServer) *server.Hooks {
	hooks := s.GetHooks()
	if hooks == nil {
		hooks = new(server.Hooks)
		server.WithHooks(hooks)(s)
	}
	addingHooks.Lock()
	defer addingHooks.Unlock()
	added := slices.ContainsFunc(hooks.OnSuccess, func(hook server.OnSuccessHookFunc) bool {
		return reflect.ValueOf(hook).Pointer() == reflect.ValueOf(unpackMarker).Pointer()
	})
	if !added {
		hooks.OnSuccess = append([]server.OnSuccessHookFunc{unpackMarker}, hooks.OnSuccess...)
		hooks.OnBeforeCallTool = append([]server.OnBeforeCallToolFunc{stripTask}, hooks.OnBeforeCallTool...)
	}
	return hooks
}

// A marker carries a paused or resumed read from our middleware, which can
// return only contents, to the hook that can reach the whole result.
type marker struct {
	mcp.TextResourceContents
	reply reply[[]mcp.ResourceContents]
}

func unpackMarker(_ context.Context, _ any, _ mcp.MCPMethod, _, result any) {
	res, ok := result.(*mcp.ReadResourceResult)
	if !ok || res == nil || len(res.Contents) != 1 {
		return
	}
	m, ok := res.Contents[0].(*marker)
	if !ok {
		return
	}
	res.Contents = append([]mcp.ResourceContents{}, m.reply.Result...)
	res.SetCacheHints(0, mcp.CacheScopePrivate)
	if m.reply.Paused {
		writePause(&res.Result, &res.MultiRoundTripResult, m.reply)
	}
}

// stripTask is a hook because the handlers of AddTaskTool bypass middleware.
func stripTask(ctx context.Context, _ any, req *mcp.CallToolRequest) {
	if runsAsTask(ctx, req) {
		req.Params.MultiRoundTripParams = mcp.MultiRoundTripParams{}
	}
}

// runsAsTask follows the SDK, which ignores "task" for a tool that does not offer it.
func runsAsTask(ctx context.Context, req *mcp.CallToolRequest) bool {
	if req.Params.Task == nil {
		return false
	}
	tool := server.ServerFromContext(ctx).GetTool(req.Params.Name)
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithTools); ok {
		if own, ok := session.GetSessionTools()[req.Params.Name]; ok {
			tool = &own
		}
	}
	if tool == nil {
		return true // from AddTaskTool, or unknown
	}
	execution := tool.Tool.Execution
	return execution != nil && (execution.TaskSupport == mcp.TaskSupportOptional || execution.TaskSupport == mcp.TaskSupportRequired)
}
