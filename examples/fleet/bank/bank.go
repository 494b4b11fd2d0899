// Package bank is one replica of a server that guards its transfers. The caller
// confirms a small transfer, and a second person approves a large one.
//
// This package is the part to copy. The rest of the module only stages it.
package bank

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/approve/oidc"
	"github.com/roundseal/roundseal/gosdk"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay/pgstore"
)

// Config is the same on every replica.
type Config struct {
	URL           string        // the load balancer's
	Keys          keys.Provider // such as from keyring.Watch
	DB            *sql.DB       // PostgreSQL
	SignIn        oidc.Options
	VerifyBearer  auth.TokenVerifier // see examples/bearer
	TellApprovers func(context.Context, approve.Request) error
	Logger        *slog.Logger
}

// New returns a replica. It serves MCP at /mcp, and the pages below /approve/.
func New(ctx context.Context, c Config) (http.Handler, error) {
	store := pgstore.New(c.DB, nil)
	if err := store.CreateTable(ctx); err != nil {
		return nil, fmt.Errorf("creating the guard's tables: %w", err)
	}
	guard, err := roundseal.NewGuard(roundseal.Config{
		Audience: "bank", Keys: c.Keys, Replay: store, Logger: c.Logger,
		Policy: roundseal.Policy{KeepResult: time.Hour},
		Adjust: waitForApprovers,
		Audit:  ledger{c.DB}.audit,
	})
	if err != nil {
		return nil, err
	}
	signIn, err := oidc.New(c.SignIn)
	if err != nil {
		return nil, err
	}
	pages, err := approve.New(guard, approve.Options{
		BaseURL: c.URL + "/approve",
		SignIn:  signIn,
		Allow:   allow,
		Notify: func(ctx context.Context, request approve.Request) error {
			if request.Key != secondPerson {
				return nil // the caller gets the link from their assistant
			}
			return c.TellApprovers(ctx, request)
		},
	})
	if err != nil {
		return nil, err
	}

	server := mcp.NewServer(&mcp.Implementation{Name: "bank", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "transfer", Title: "Send money"}, ledger{c.DB}.transfer)
	gosdk.Protect(server, guard, &gosdk.Options{Gate: rule, Pages: pages})
	calls := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		PropagateRequestCancellation: true, // so that a call whose client has left takes no answer
	})

	mux := http.NewServeMux()
	mux.Handle("/mcp", auth.RequireBearerToken(c.VerifyBearer, nil)(calls))
	mux.Handle("/approve/", pages) // for people, so not behind the bearer check
	return mux, nil
}
