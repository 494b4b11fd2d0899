// Command minimal is the README's first server, on stdio.
package main

import (
	"context"
	"log"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/gosdk"
)

type release struct {
	Version string `json:"version"`
}

func deploy(_ context.Context, _ *mcp.CallToolRequest, in release) (*mcp.CallToolResult, any, error) {
	return nil, map[string]string{"deployed": in.Version}, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "deployer", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "deploy", Title: "Deploy to production"}, deploy)

	guard, err := roundseal.NewGuard(roundseal.Config{Policy: roundseal.Policy{KeepResult: time.Hour}})
	if err != nil {
		log.Fatal(err)
	}
	pages, err := approve.Local(guard, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer pages.Close()
	gosdk.Protect(server, guard, &gosdk.Options{Gate: gate.Destructive, Pages: pages})

	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Print(err)
	}
}
