//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"time"

	mcpgotypes "github.com/mark3labs/mcp-go/mcp"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gosdk"
	"github.com/roundseal/roundseal/mcpgo"
)

const (
	transferTool = "transfer"
	balanceTool  = "balance" // read-only, so it runs while the store is away

	receiptPrefix = "receipt "
	noKeyPrefix   = "This call paid nothing: "

	crashBefore = "before"
	crashAfter  = "after"
)

// A transfer is the arguments of both tools.
type transfer struct {
	Flow      int64    `json:"flow"`
	Questions []string `json:"questions,omitempty"` // their keys, one for each round
	Crash     string   `json:"crash,omitempty"`     // where the replica dies, relative to the payment
	Grantable bool     `json:"grantable,omitempty"` // its question offers a grant
}

// A bank is the server that is drilled. Its side effect is a payment.
type bank struct {
	plan
	ledger ledger
}

type result struct {
	text    string
	isError bool
}

func (b bank) call(ctx context.Context, tool string, in transfer) (result, error) {
	confirm := ask.Require
	if b.Without == singleUse {
		confirm = ask.Confirm // a Require is always single-use
	}
	if in.Grantable {
		confirm = func(ctx context.Context, key, message string) error {
			return approve.Question{Key: key, Message: message, By: approve.ByCaller, GrantFor: time.Hour}.Require(ctx)
		}
	}
	for _, key := range in.Questions {
		if err := confirm(ctx, key, "Sure?"); err != nil {
			return result{}, err
		}
	}
	if tool == balanceTool {
		return result{text: "enough"}, nil
	}
	return b.transfer(ctx, in), nil
}

func (b bank) transfer(ctx context.Context, in transfer) result {
	b.ledger.write(entry{Flow: in.Flow, Ran: true}) // or the key would hide a yes that ran twice
	key, err := b.key(ctx)
	if err != nil {
		return result{noKeyPrefix + err.Error(), true}
	}
	in.crashAt(crashBefore)
	receipt, earlier, err := pay(key, in.Flow)
	if err != nil {
		exit(err)
	}
	in.crashAt(crashAfter)
	if earlier {
		b.ledger.count(eventPaidEarlier)
		return result{text: receiptPrefix + receipt + ", of an earlier call"}
	}
	return result{text: receiptPrefix + receipt}
}

func (b bank) key(ctx context.Context) (string, error) {
	if b.Without == idempotencyKey {
		return rand.Text(), nil
	}
	return ask.IdempotencyKey(ctx)
}

// crashAt tells the drill to kill this process, the first time that a flow comes
// to the point of its crash.
func (in transfer) crashAt(point string) {
	if in.Crash == point && os.Mkdir(fmt.Sprint("crashed-", in.Flow), 0o700) == nil {
		fmt.Println("now")
		select {}
	}
}

func (b bank) serve(guard *roundseal.Guard, pages *approve.Pages) http.Handler {
	if b.SDK == "gosdk" {
		s := mcp.NewServer(&mcp.Implementation{Name: "drill", Version: "1"}, nil)
		gosdk.Protect(s, guard, &gosdk.Options{Pages: pages})
		handler := func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			out, err := b.call(ctx, req.Params.Name, fixture.Convert[transfer](req.Params.Arguments))
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: out.text}}, IsError: out.isError}, err
		}
		schema := json.RawMessage(`{"type":"object"}`)
		s.AddTool(&mcp.Tool{Name: transferTool, InputSchema: schema}, handler)
		s.AddTool(&mcp.Tool{Name: balanceTool, InputSchema: schema, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, handler)
		return fixture.GoSDK{Server: s}.HTTP(false)
	}
	caller := func(ctx context.Context, _ http.Header) (*roundseal.Principal, error) {
		return &roundseal.Principal{Subject: auth.TokenInfoFromContext(ctx).UserID}, nil
	}
	s := mcpgo.NewServer(guard, &mcpgo.Options{Pages: pages, Principal: caller}, "drill", "1")
	handler := func(ctx context.Context, req mcpgotypes.CallToolRequest) (*mcpgotypes.CallToolResult, error) {
		out, err := b.call(ctx, req.Params.Name, fixture.Convert[transfer](req.GetRawArguments()))
		return &mcpgotypes.CallToolResult{Content: []mcpgotypes.Content{mcpgotypes.NewTextContent(out.text)}, IsError: out.isError}, err
	}
	s.AddTool(mcpgotypes.NewTool(transferTool), handler)
	s.AddTool(mcpgotypes.NewTool(balanceTool, mcpgotypes.WithReadOnlyHintAnnotation(true)), handler)
	return fixture.MCPGo{MCPServer: s}.HTTP(false)
}
