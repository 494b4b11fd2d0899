package mcpgo

import (
	"errors"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/roundseal/roundseal/internal/serve"
)

func readResult[R any](res R, common mcp.Result, pause mcp.MultiRoundTripResult) reply[R] {
	return reply[R]{
		Result: res, State: pause.RequestState, Questions: pause.InputRequests,
		// The SDK sends state and questions even if ResultType was forgotten.
		Paused: common.ResultType == mcp.ResultTypeInputRequired || pause.RequestState != "" || len(pause.InputRequests) > 0,
	}
}

func readToolResult(res *mcp.CallToolResult) (out reply[*mcp.CallToolResult]) {
	if res == nil {
		return out
	}
	if out = readResult(res, res.Result, res.MultiRoundTripResult); !res.IsError {
		return out
	}
	out.Err = serve.ErrUnread
	if len(res.Content) == 1 && res.StructuredContent == nil {
		if text, ok := mcp.AsTextContent(res.Content[0]); ok {
			out.Err = errors.New(text.Text)
		}
	}
	return out
}

func readPromptResult(res *mcp.GetPromptResult) (out reply[*mcp.GetPromptResult]) {
	if res == nil {
		return out
	}
	return readResult(res, res.Result, res.MultiRoundTripResult)
}

// These return what goes to the client. A handler may return one value to all
// callers, so a pause goes into a copy.

func toolResult(out reply[*mcp.CallToolResult]) *mcp.CallToolResult {
	if !out.Paused {
		return out.Result
	}
	res := copyOf(out.Result)
	writePause(&res.Result, &res.MultiRoundTripResult, out)
	return res
}

func promptResult(out reply[*mcp.GetPromptResult]) *mcp.GetPromptResult {
	if !out.Paused {
		return out.Result
	}
	res := copyOf(out.Result)
	writePause(&res.Result, &res.MultiRoundTripResult, out)
	return res
}

func writeResource(res *mcp.ReadResourceResult, out reply[[]mcp.ResourceContents]) {
	res.Contents = append([]mcp.ResourceContents{}, out.Result...)
	res.SetCacheHints(0, mcp.CacheScopePrivate)
	if out.Paused {
		writePause(&res.Result, &res.MultiRoundTripResult, out)
	}
}

func copyOf[T any](res *T) *T {
	if res == nil {
		return new(T)
	}
	return new(*res)
}

// writePause puts a sealed pause in the parts of a copied result.
func writePause[R any](common *mcp.Result, pause *mcp.MultiRoundTripResult, out reply[R]) {
	common.ResultType, common.Meta = mcp.ResultTypeInputRequired, cloneMeta(common.Meta) // the SDK writes to it
	*pause = mcp.MultiRoundTripResult{RequestState: out.State, InputRequests: out.Questions}
}

func cloneMeta(meta *mcp.Meta) *mcp.Meta {
	if meta == nil {
		return nil
	}
	own := *meta
	own.AdditionalFields = serve.CloneObject(meta.AdditionalFields)
	return &own
}
