package gosdk

import (
	"errors"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/internal/serve"
)

func readResult(res mcp.Result) reply {
	out := reply{Result: res}
	switch r := res.(type) {
	case *mcp.CallToolResult:
		if r != nil {
			out.State, out.Questions, out.Err = r.RequestState, r.InputRequests, errorIn(r)
		}
	case *mcp.GetPromptResult:
		if r != nil {
			out.State, out.Questions = r.RequestState, r.InputRequests
		}
	case *mcp.ReadResourceResult:
		if r != nil {
			out.State, out.Questions = r.RequestState, r.InputRequests
		}
	}
	out.Paused = out.State != "" || out.Questions != nil
	return out
}

// errorIn returns what an isError result says, or nil for any other.
func errorIn(res *mcp.CallToolResult) error {
	if !res.IsError {
		return nil
	}
	if err := res.GetError(); err != nil {
		return err
	}
	if len(res.Content) == 1 && res.StructuredContent == nil {
		if text, ok := res.Content[0].(*mcp.TextContent); ok && text != nil {
			return errors.New(text.Text)
		}
	}
	return serve.ErrUnread
}

func (x *exchange) Refusal(text string) (mcp.Result, bool) {
	res := new(mcp.CallToolResult)
	res.SetError(errors.New(text))
	return res, x.method == serve.CallTool
}

func (*exchange) Append(res mcp.Result, text string) mcp.Result {
	own := copyResult[mcp.CallToolResult](res)
	own.Content = append(slices.Clip(own.Content), &mcp.TextContent{Text: text})
	return own
}

// result returns what goes to the client. A handler may return one value to all
// callers, so changes go into a copy, down to the Meta that the SDK then writes to.
func (x *exchange) result(out reply) mcp.Result {
	switch method := x.method; {
	case method == serve.ReadResource && (out.Private || x.bridged.Load()):
		r := copyResult[mcp.ReadResourceResult](out.Result)
		r.RequestState, r.InputRequests = out.State, out.Questions
		r.Cacheable = mcp.Cacheable{TTLMs: 0, CacheScope: "private"}
		return r
	case method == serve.GetPrompt && out.Paused:
		r := copyResult[mcp.GetPromptResult](out.Result)
		r.RequestState, r.InputRequests = out.State, out.Questions
		return r
	case method == serve.CallTool && out.Paused:
		r := copyResult[mcp.CallToolResult](out.Result)
		r.RequestState, r.InputRequests = out.State, out.Questions
		return r
	}
	return out.Result
}

// copyResult returns a copy of res, or an empty result if there is none.
func copyResult[T any, P interface {
	*T
	mcp.Result
}](res mcp.Result) P {
	own := P(new(T))
	if r, ok := res.(P); ok && r != nil {
		*own = *r
		own.SetMeta(maps.Clone(r.GetMeta()))
	}
	return own
}
