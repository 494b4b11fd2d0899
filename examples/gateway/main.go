// Command gateway puts two backends behind one MCP server, and ties their paused
// calls to the user whom only the gateway knows. Copy gateway.go. It is no full
// proxy: to guard one user's stdio server, run "roundseal wrap".
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/gosdk"
)

// users holds fixed tokens. For real ones, see examples/bearer.
var users = map[string]string{"alice-token": "alice", "bob-token": "bob"}

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the gateway's `address`")
	flag.Parse()
	log.Fatal(run(context.Background(), *listen))
}

func run(ctx context.Context, address string) error {
	backends := map[string]mcp.Transport{}
	for _, name := range []string{"orders", "billing"} {
		server, err := newBackend(name)
		if err != nil {
			return err
		}
		backend := httptest.NewServer(serve(server, map[string]string{"gateway-token": "gateway"}))
		defer backend.Close()
		backends[name] = connectAs("gateway-token", backend.URL)
	}
	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		return err
	}
	gateway, err := newGateway(ctx, guard, backends)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("Serving orders_purge and billing_purge at http://%s/mcp\n", listener.Addr())
	fmt.Println(`Send the header "Authorization: Bearer alice-token", or bob-token.`)
	return (&http.Server{Handler: serve(gateway, users), ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
}

// newBackend stands for a server of yours. Its own guard sees only the gateway.
func newBackend(name string) (*mcp.Server, error) {
	guard, err := roundseal.NewGuard(roundseal.Config{})
	if err != nil {
		return nil, err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, nil)
	gosdk.Protect(server, guard, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "purge", Description: "Delete old records"},
		func(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
			if err := ask.Require(ctx, "confirm", "Purge "+name+"?"); err != nil {
				return nil, nil, err
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "purged " + name}}}, nil, nil
		})
	return server, nil
}

// serve lets in the callers that own these bearer tokens.
func serve(server *mcp.Server, callers map[string]string) http.Handler {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		PropagateRequestCancellation: true, // so that a call whose client has left takes no answer
	})
	return auth.RequireBearerToken(func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		if callers[token] == "" {
			return nil, auth.ErrInvalidToken
		}
		return &auth.TokenInfo{UserID: callers[token], Expiration: time.Now().Add(time.Hour)}, nil
	}, nil)(handler)
}

func connectAs(token, url string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: credential(token)}}
}

type credential string

func (c credential) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(c))
	return http.DefaultTransport.RoundTrip(r)
}
