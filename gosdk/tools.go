package gosdk

import (
	"cmp"
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/internal/serve"
)

// Tool lists the tools for each call. The SDK has no other way to look one up,
// and tells of changes too late to keep a cache right.
func (x *exchange) Tool(ctx context.Context) (serve.Tool, bool) {
	call, isTool := x.request.(*mcp.CallToolRequest)
	if !isTool {
		return serve.Tool{}, false
	}
	for cursors := []string{""}; ; {
		params := &mcp.ListToolsParams{Meta: serve.CloneObject(call.Params.Meta), Cursor: cursors[len(cursors)-1]}
		res, err := x.next(ctx, "tools/list", &mcp.ListToolsRequest{Session: call.Session, Params: params, Extra: copyExtra(call.Extra)})
		page, _ := res.(*mcp.ListToolsResult)
		if err != nil || page == nil {
			return serve.Tool{}, true
		}
		// The SDK sorts them, but middleware need not keep that order.
		at, _ := slices.BinarySearchFunc(page.Tools, x.target, func(tool *mcp.Tool, name string) int {
			if tool == nil {
				return -1
			}
			return cmp.Compare(tool.Name, name)
		})
		for i := range page.Tools {
			tool := page.Tools[(at+i)%len(page.Tools)]
			if tool != nil && tool.Name == x.target {
				return describeTool(tool), true
			}
		}
		if slices.Contains(cursors, page.NextCursor) { // the last page, or a circle
			return serve.Tool{}, true
		}
		cursors = append(cursors, page.NextCursor)
	}
}

func describeTool(tool *mcp.Tool) serve.Tool {
	described := serve.Tool{Title: tool.Title, Description: tool.Description, InputSchema: tool.InputSchema}
	if hints := tool.Annotations; hints != nil {
		described.Title, described.ReadOnlyHint, described.DestructiveHint = cmp.Or(tool.Title, hints.Title), &hints.ReadOnlyHint, hints.DestructiveHint
	}
	return described
}
