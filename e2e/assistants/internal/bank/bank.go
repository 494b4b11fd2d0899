// Package bank is the server that the assistants call: one tool that sends money,
// guarded as the README shows.
package bank

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/gosdk"
)

const (
	// Name is the server's.
	Name = "bank"
	// Tool takes a [Payment].
	Tool = "send_money"
	// Receipt is the tool's result.
	Receipt = "The money is on its way."
)

// A Payment is the tool's arguments.
type Payment struct {
	Amount    int    `json:"amount"`
	Currency  string `json:"currency,omitempty"`
	Reference string `json:"reference,omitempty"`
	To        string `json:"to"`
}

func newGuard(books Books) (*roundseal.Guard, error) {
	return roundseal.NewGuard(roundseal.Config{
		Policy: roundseal.Policy{KeepResult: time.Hour},
		Audit:  books.audit,
		Logger: books.logger(),
	})
}

func newServer(books Books, guard *roundseal.Guard, pages *approve.Pages) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: Name, Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: Tool, Title: "Send money"},
		func(_ context.Context, _ *mcp.CallToolRequest, payment Payment) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: Receipt}}}, nil, books.pay(payment)
		})
	gosdk.Protect(server, guard, &gosdk.Options{Gate: gate.Destructive, Pages: pages})
	return server
}
