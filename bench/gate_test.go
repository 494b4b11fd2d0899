package bench

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	mark3 "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/gosdk"
	"github.com/roundseal/roundseal/mcpgo"
)

// A toolbox is a server with the destructive tool "wipe", and read-only ones of
// which "zlast" is listed last. With pages, [callerIn] names the caller.
// A nil guard leaves it unprotected.
type toolbox struct {
	sdk   string
	tools int
	guard *roundseal.Guard
	gate  gate.Rule
	pages *approve.Pages
	scope string
}

// maxBody is above the SDKs' default of 4 MiB, as there is no such bound on stdio.
const maxBody = 16 << 20

var bob = &roundseal.Principal{Issuer: alice.Issuer, Subject: "bob"}

// callerIn returns alice, unless the request says that it is bob's or a clerk's.
func callerIn(header http.Header) *roundseal.Principal {
	if header.Get("Authorization") == "Bearer bob" || header.Get("Cookie") == "user=bob" {
		return bob
	}
	if clerk, ok := strings.CutPrefix(header.Get("Authorization"), "Bearer clerk"); ok {
		return &roundseal.Principal{Subject: clerk}
	}
	return alice
}

var sdkNames = []string{"gosdk", "mcpgo"}

func (t toolbox) serve() http.Handler {
	names := []string{"wipe", "zlast"}
	for len(names) < t.tools {
		names = append(names, fmt.Sprint("read", len(names)))
	}
	if t.sdk == "mcpgo" {
		opts := &mcpgo.Options{Gate: t.gate, Pages: t.pages, Scope: t.scope}
		if t.pages != nil {
			opts.Principal = func(_ context.Context, header http.Header) (*roundseal.Principal, error) {
				return callerIn(header), nil
			}
		}
		s := server.NewMCPServer("bench", "1")
		if t.guard != nil {
			s = mcpgo.NewServer(t.guard, opts, "bench", "1")
		}
		for _, name := range names {
			s.AddTool(mark3.NewTool(name, mark3.WithReadOnlyHintAnnotation(name != "wipe")), func(context.Context, mark3.CallToolRequest) (*mark3.CallToolResult, error) {
				return mark3.NewToolResultText("done"), nil
			})
		}
		return server.NewStreamableHTTPServer(s, server.WithStateLess(true), server.WithMaxRequestBodyBytes(maxBody))
	}
	s, opts := mcp.NewServer(&mcp.Implementation{Name: "bench", Version: "1"}, nil), &gosdk.Options{Gate: t.gate, Pages: t.pages, Scope: t.scope}
	if t.pages != nil {
		opts.Principal = func(_ context.Context, req mcp.Request) (*roundseal.Principal, error) {
			return callerIn(req.GetExtra().Header), nil
		}
	}
	if t.guard != nil {
		gosdk.Protect(s, t.guard, opts)
	}
	for _, name := range names {
		s.AddTool(&mcp.Tool{Name: name, InputSchema: schema, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name != "wipe"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
		})
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{
		Stateless: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: maxBody,
	})
}

// BenchmarkGate reports what the gate adds to a read-only call on a protected
// server. The noise is the difference between two servers that both have none.
func BenchmarkGate(b *testing.B) {
	for _, sdk := range sdkNames {
		for _, tools := range []int{50, 1000} {
			b.Run(fmt.Sprint(sdk, "/", tools), func(b *testing.B) {
				under := func(rule gate.Rule) http.Handler {
					return toolbox{sdk: sdk, tools: tools, guard: newGuard(), gate: rule}.serve()
				}
				calls := callers(b, "", "zlast", variedJSON(100), under(nil), under(gate.Destructive), under(nil))
				reportAdded(b, calls[0], calls[1], calls[2])
			})
		}
	}
}
