package gosdk_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/gosdk"
)

// deploy pauses by hand, and knows nothing of roundseal. It can trust its state,
// and an answer is there only if it asked for it.
func deploy(_ context.Context, req *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
	answer, answered := req.Params.InputResponses["confirm"].(*mcp.ElicitResult)
	if !answered {
		return &mcp.CallToolResult{
			RequestState: "build 17",
			InputRequests: mcp.InputRequestMap{"confirm": &mcp.ElicitParams{
				Message:         "Deploy build 17?",
				RequestedSchema: json.RawMessage(`{"type":"object","properties":{"confirm":{"type":"boolean"}},"required":["confirm"]}`),
			}},
		}, nil, nil
	}
	text := "left as it was"
	if answer.Action == "accept" && answer.Content["confirm"] == true {
		text = "deployed " + req.Params.RequestState
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}

func ExampleProtect() {
	server := mcp.NewServer(&mcp.Implementation{Name: "deployer", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "deploy"}, deploy)

	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		log.Fatal(err)
	}
	gosdk.Protect(server, guard, nil)

	// A client, in the same process for the sake of the example.
	ctx := context.Background()
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, serverEnd, nil); err != nil {
		log.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			fmt.Println(req.Params.Message)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
		},
	}).Connect(ctx, clientEnd, nil)
	if err != nil {
		log.Fatal(err)
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "deploy"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	// Output:
	// Deploy build 17?
	// deployed build 17
}

// With a gate, each destructive tool asks the user first.
func ExampleOptions() {
	server := mcp.NewServer(&mcp.Implementation{Name: "deployer", Version: "1"}, nil)
	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		log.Fatal(err)
	}
	gosdk.Protect(server, guard, &gosdk.Options{Gate: gate.Destructive})
}

// With a scope for each server, a yes for one is not collected at the other.
func ExampleOptions_scope() {
	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		log.Fatal(err)
	}
	pages, err := approve.Local(guard, nil)
	if err != nil {
		log.Fatal(err)
	}
	staging := mcp.NewServer(&mcp.Implementation{Name: "deployer", Version: "1"}, nil)
	production := mcp.NewServer(&mcp.Implementation{Name: "deployer", Version: "1"}, nil)
	gosdk.Protect(staging, guard, &gosdk.Options{Gate: gate.Destructive, Pages: pages, Scope: "staging"})
	gosdk.Protect(production, guard, &gosdk.Options{Gate: gate.Destructive, Pages: pages, Scope: "production"})
}
