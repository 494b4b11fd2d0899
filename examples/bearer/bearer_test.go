package bearer

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestAVerifiedTokenNamesTheCaller(t *testing.T) {
	for _, clientClaim := range []string{"client_id", "azp", "cid", "appid"} {
		t.Run(clientClaim, func(t *testing.T) { testCallers(t, clientClaim) })
	}
}

func testCallers(t *testing.T, clientClaim string) {
	key, otherKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	sign := func(key *ecdsa.PrivateKey, changes jwt.MapClaims) string {
		claims := jwt.MapClaims{"iss": "idp", "aud": "bank", "sub": "alice", clientClaim: "app", "org_id": "north", "jti": rand.Text(), "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(claims, changes)
		return must(jwt.NewWithClaims(jwt.SigningMethodES256, claims).SignedString(key))
	}
	verify := verifier("idp", "bank", func(*jwt.Token) (any, error) { return &key.PublicKey, nil })
	guard := must(roundseal.NewGuard(roundseal.Config{Logger: slog.New(slog.DiscardHandler)}))

	official, officialHandler := onGoSDK(guard, verify)
	mcp.AddTool(official, &mcp.Tool{Name: "pay"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "paid"}}}, nil, ask.Require(ctx, "sure", "Sure?")
	})
	mark3, mark3Handler := onMCPGo(guard, verify)
	mark3.AddTool(mcpgo.NewTool("pay"), func(ctx context.Context, _ mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
		return mcpgo.NewToolResultText("paid"), ask.Require(ctx, "sure", "Sure?")
	})
	replicas := []*httptest.Server{httptest.NewServer(officialHandler), httptest.NewServer(mark3Handler)}
	defer replicas[0].Close()
	defer replicas[1].Close()

	for i, replica := range replicas {
		first := rawclient.Request{Method: "tools/call", Target: "pay", User: sign(key, nil)}
		retry := first.Retry(must(rawclient.Send(t.Context(), http.DefaultClient, replicas[1-i].URL, first)), `{"sure":{"action":"accept","content":{"confirm":true}}}`)
		for _, c := range []struct{ name, token, want string }{
			{"forged", sign(otherKey, nil), "HTTP 401"},
			{"for another server", sign(key, jwt.MapClaims{"aud": "shop"}), "HTTP 401"},
			{"another user", sign(key, jwt.MapClaims{"sub": "bob"}), "-32602"},
			{"another client", sign(key, jwt.MapClaims{clientClaim: "other"}), "-32602"},
			{"another organization", sign(key, jwt.MapClaims{"org_id": "south"}), "-32602"},
			{"no subject", sign(key, jwt.MapClaims{"sub": ""}), "-32603"},
			{"refreshed", sign(key, nil), "paid"},
		} {
			retry.User = c.token
			response, err := rawclient.Send(t.Context(), http.DefaultClient, replica.URL, retry)
			if err != nil {
				response.Body = err.Error()
			}
			if !strings.Contains(response.Body, c.want) {
				t.Errorf("replica %d, %s: %s", i, c.name, response.Body)
			}
		}
	}
}

// Were it another, an approver would pass for a second person at their own request.
func TestTheSubjectIsTheOneThatASignInHas(t *testing.T) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	verify := verifier("idp", "bank", func(*jwt.Token) (any, error) { return &key.PublicKey, nil })
	for shape, claims := range map[string]jwt.MapClaims{
		"Okta":                    {"sub": "alice@bank.example", "uid": "the-id", "cid": "app"},
		"Okta, with no user":      {"sub": "the-id", "cid": "app"},
		"Entra ID":                {"sub": "pairwise", "oid": "the-id", "tid": "tenant", "azp": "app"},
		"a directory's attribute": {"sub": "the-id", "uid": "alice", "oid": 7, "azp": "app"},
	} {
		maps.Copy(claims, jwt.MapClaims{"iss": "idp", "aud": "bank", "exp": time.Now().Add(time.Hour).Unix()})
		info, err := verify(t.Context(), must(jwt.NewWithClaims(jwt.SigningMethodES256, claims).SignedString(key)), nil)
		if err != nil || info.UserID != "the-id" {
			t.Errorf("%s: %+v, %v", shape, info, err)
		}
	}
}
