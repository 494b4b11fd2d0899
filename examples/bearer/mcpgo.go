package bearer

import (
	"context"
	"errors"
	"net/http"

	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/mcpgo"
)

func onMCPGo(guard *roundseal.Guard, verify auth.TokenVerifier) (*server.MCPServer, http.Handler) {
	s := mcpgo.NewServer(guard, &mcpgo.Options{Principal: verifiedCaller}, "bank", "1")
	handler := server.NewStreamableHTTPServer(s, server.WithStateLess(true))
	return s, auth.RequireBearerToken(verify, nil)(handler)
}

func verifiedCaller(ctx context.Context, _ http.Header) (*roundseal.Principal, error) {
	info := auth.TokenInfoFromContext(ctx)
	if info == nil {
		return nil, errors.New("the request did not pass the token check")
	}
	issuer, _ := info.Extra["iss"].(string)
	client, _ := info.Extra["client_id"].(string)
	return &roundseal.Principal{Issuer: issuer, Subject: info.UserID, Client: client}, nil
}
