// Command minimal is the README's protected server, on stdio.
package main

import (
	"context"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/gosdk"
)

func deploy(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
	if err := ask.Confirm(ctx, "sure", "Deploy to production?"); err != nil {
		return nil, nil, err
	}
	return nil, map[string]bool{"deployed": true}, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "deployer", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "deploy"}, deploy)
	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		log.Fatal(err)
	}
	gosdk.Protect(server, guard, nil)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
