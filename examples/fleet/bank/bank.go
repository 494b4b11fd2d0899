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
	VerifyBearer  auth.TokenVerifier                                // see examples/bearer
	DisplayName   func(context.Context, roundseal.Principal) string // from the staff directory
	TellApprovers func(ctx context.Context, text string) error      // such as by chat or mail
	TellCaller    func(ctx context.Context, caller roundseal.Principal, text string) error
	Logger        *slog.Logger

	// How long the caller has to confirm a small transfer, and the approvers to decide a large one.
	CallerTTL, ApproverTTL time.Duration
}

// A Replica serves MCP at /mcp, and the inbox and the pages below /approve/.
type Replica struct {
	http.Handler
	config Config
	pages  *approve.Pages
}

// New returns a replica.
func New(ctx context.Context, c Config) (*Replica, error) {
	store := pgstore.New(c.DB, nil)
	if err := store.CreateTable(ctx); err != nil {
		return nil, fmt.Errorf("creating the guard's tables: %w", err)
	}
	guard, err := roundseal.NewGuard(roundseal.Config{
		Audience: "bank", Keys: c.Keys, Replay: store, Logger: c.Logger,
		Policy: roundseal.Policy{TTL: c.CallerTTL, KeepResult: time.Hour},
		Adjust: c.waitForApprovers,
		Audit:  ledger{c.DB}.audit,
	})
	if err != nil {
		return nil, err
	}
	signIn, err := oidc.New(c.SignIn)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	r := &Replica{Handler: mux, config: c}
	r.pages, err = approve.New(guard, approve.Options{
		BaseURL:     c.URL + "/approve",
		SignIn:      signIn,
		Allow:       allow,
		Notify:      r.notify,
		Answered:    r.answered,
		DisplayName: c.DisplayName,
	})
	if err != nil {
		return nil, err
	}

	server := mcp.NewServer(&mcp.Implementation{Name: "bank", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "transfer", Title: "Send money"}, ledger{c.DB}.transfer)
	gosdk.Protect(server, guard, &gosdk.Options{Gate: rule, Pages: r.pages})
	calls := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		PropagateRequestCancellation: true, // so that a call whose client has left takes no answer
	})

	mux.Handle("/mcp", auth.RequireBearerToken(c.VerifyBearer, nil)(calls))
	mux.Handle("/approve/", r.pages) // for people, so not behind the bearer check
	return r, nil
}
