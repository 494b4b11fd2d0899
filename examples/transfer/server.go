package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/gosdk"
)

// Input is what the model gives the tool.
type Input struct {
	Amount int `json:"amount" jsonschema:"How many euros to send"`
}

// Account is what the user fills in.
type Account struct {
	IBAN string `json:"iban" jsonschema:"The recipient's IBAN"`
}

// Receipt is the tool's result.
type Receipt struct {
	Amount int    `json:"amount"`
	To     string `json:"to"`
}

// A bank has the one side effect.
type bank struct {
	send func(ctx context.Context, to Account, amount int) (*Receipt, error)
}

// transfer runs from the top in every round, so it sends after the last question.
func (b bank) transfer(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, *Receipt, error) {
	if in.Amount <= 0 {
		return nil, nil, errors.New("the amount must be positive")
	}
	to, err := ask.Form[Account](ctx, "account", "Which account?")
	if err != nil {
		return nil, nil, err
	}
	if err := ask.Require(ctx, "confirm", fmt.Sprintf("Send %d to %s?", in.Amount, to.IBAN)); err != nil {
		return nil, nil, err
	}
	receipt, err := b.send(ctx, to, in.Amount)
	return nil, receipt, err
}

// newReplica returns one replica of the bank's server.
func newReplica(config roundseal.Config, b bank) (http.Handler, error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "bank", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "transfer", Description: "Send money to an account that the user names"}, b.transfer)

	guard, err := roundseal.NewGuard(config)
	if err != nil {
		return nil, err
	}
	gosdk.Protect(server, guard, nil)

	return auth.RequireBearerToken(verify, nil)(serveBothVersions(server)), nil
}

// verify knows two fixed tokens. For real ones, see examples/bearer.
func verify(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	user, known := map[string]string{"alice-token": "alice", "bob-token": "bob"}[token]
	if !known {
		return nil, auth.ErrInvalidToken
	}
	return &auth.TokenInfo{UserID: user, Expiration: time.Now().Add(time.Hour)}, nil
}

// serveBothVersions serves 2026-07-28, for which the SDK must be stateless, and
// older clients, which can be asked a question only within a session.
func serveBothVersions(server *mcp.Server) http.Handler {
	get := func(*http.Request) *mcp.Server { return server }
	stateless := mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		PropagateRequestCancellation: true, // so that a call whose client has left takes no answer
	})
	sessions := mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{SessionTimeout: time.Hour})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= "2026-07-28" {
			stateless.ServeHTTP(w, r)
		} else {
			sessions.ServeHTTP(w, r)
		}
	})
}
