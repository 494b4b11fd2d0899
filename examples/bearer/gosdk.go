package bearer

import (
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gosdk"
)

func onGoSDK(guard *roundseal.Guard, verify auth.TokenVerifier) (*mcp.Server, http.Handler) {
	server := mcp.NewServer(&mcp.Implementation{Name: "bank", Version: "1"}, nil)
	gosdk.Protect(server, guard, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		PropagateRequestCancellation: true, // so that a call whose client has left takes no answer
	})
	return server, auth.RequireBearerToken(verify, nil)(handler)
}
