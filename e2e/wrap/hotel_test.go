//go:build unix

package wrap

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

const (
	// serveHotel makes the test binary a stdio server. Protocol versions may follow.
	serveHotel = "serve-hotel"

	plainState = "room 12 at 80 a night"
)

// hotel returns the command of a server on go-sdk that has no guard, and believes any state.
func hotel(t *testing.T, versions ...string) []string {
	self, err := os.Executable()
	testserver.Require(t, err)
	return append([]string{self, serveHotel}, versions...)
}

func runHotel(versions []string) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "hotel", Version: "1"}, &mcp.ServerOptions{SupportedProtocolVersions: versions})
	var bookings atomic.Int32
	book := func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		answer, answered := request.Params.InputResponses["guest"].(*mcp.ElicitResult)
		if !answered {
			return &mcp.CallToolResult{RequestState: plainState, InputRequests: mcp.InputRequestMap{"guest": &mcp.ElicitParams{
				Mode: "form", Message: "Who is the guest?",
				RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`),
			}}}, nil
		}
		text := fmt.Sprintf("booking %d for %s", bookings.Add(1), answer.Content["name"])
		if state := request.Params.RequestState; state != plainState {
			text += ": " + state
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	}
	anything := json.RawMessage(`{"type":"object"}`)
	server.AddTool(&mcp.Tool{Name: "book", InputSchema: anything, Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false)}}, book)
	server.AddTool(&mcp.Tool{Name: "rebook", InputSchema: anything}, book)
	return server.Run(context.Background(), &mcp.StdioTransport{})
}
