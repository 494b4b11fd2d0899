package main

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	mark3 "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gosdk"
	"github.com/roundseal/roundseal/mcpgo"
)

var sdks = map[string]func(guard *roundseal.Guard, pages *approve.Pages, scope string, b bank) http.Handler{
	"gosdk": serveGoSDK, "mcpgo": serveMCPGo,
}

func serveGoSDK(guard *roundseal.Guard, pages *approve.Pages, scope string, b bank) http.Handler {
	s := mcp.NewServer(&mcp.Implementation{Name: "bank", Version: "1"}, nil)
	gosdk.Protect(s, guard, withScope(scope, &gosdk.Options{Pages: pages, Principal: func(_ context.Context, req mcp.Request) (*roundseal.Principal, error) {
		return bearer(req.GetExtra().Header), nil
	}}))
	s.AddTool(&mcp.Tool{Name: "pay", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text, err := b.pay(ctx, bearer(req.Extra.Header).Subject, req.Params.Arguments)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, err
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true})
}

func serveMCPGo(guard *roundseal.Guard, pages *approve.Pages, scope string, b bank) http.Handler {
	s := mcpgo.NewServer(guard, withScope(scope, &mcpgo.Options{Pages: pages, Principal: func(_ context.Context, header http.Header) (*roundseal.Principal, error) {
		return bearer(header), nil
	}}), "bank", "1")
	s.AddTool(mark3.NewTool("pay"), func(ctx context.Context, req mark3.CallToolRequest) (*mark3.CallToolResult, error) {
		text, err := b.pay(ctx, bearer(req.Header).Subject, must(json.Marshal(req.GetRawArguments())))
		return mark3.NewToolResultText(text), err
	})
	return server.NewStreamableHTTPServer(s, server.WithStateLess(true))
}

// bearer takes the token for the user's name.
func bearer(header http.Header) *roundseal.Principal {
	return &roundseal.Principal{Subject: strings.TrimPrefix(header.Get("Authorization"), "Bearer ")}
}

// withScope sets Scope in a build whose options have one.
func withScope[O any](scope string, options *O) *O {
	if field := reflect.ValueOf(options).Elem().FieldByName("Scope"); field.IsValid() {
		field.SetString(scope)
	}
	return options
}
