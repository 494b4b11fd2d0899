package bank

import (
	"context"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

const (
	// Path is where MCP is served.
	Path = "/mcp"
	// Token is the bearer token of [pagetest.Caller].
	Token = "dummy-token"
)

// Handler serves streamable HTTP and public pages, at the given origin.
func Handler(books Books, origin string, options *mcp.StreamableHTTPOptions) (http.Handler, error) {
	guard, err := newGuard(books)
	if err != nil {
		return nil, err
	}
	pages, err := approve.New(guard, approve.Options{BaseURL: origin + "/approve", SignIn: pagetest.SignIn})
	if err != nil {
		return nil, err
	}
	server := newServer(books, guard, pages)
	streamable := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)

	mux := http.NewServeMux()
	mux.Handle(Path, auth.RequireBearerToken(verify, nil)(streamable))
	mux.Handle("/approve/", pages)
	return mux, nil
}

func verify(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	if token != Token {
		return nil, auth.ErrInvalidToken
	}
	return &auth.TokenInfo{
		UserID:     pagetest.Caller,
		Expiration: time.Now().Add(time.Hour),
		Extra:      map[string]any{"iss": pagetest.Issuer},
	}, nil
}
