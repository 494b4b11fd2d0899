//go:build unix

package main

import (
	"context"
	"errors"
	"net/http"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/roundseal/roundseal/examples/fleet/bank"
)

// A reply is what an assistant would tell its user.
type reply struct {
	text string
	link string // in text, while the call waits for an answer
}

// A link has a line to itself, unlike an address in somebody's comment.
var links = regexp.MustCompile(`(?m)^http://\S+$`)

// call plays an assistant that acts for user, and cannot show a question.
func (s *stage) call(ctx context.Context, user string, transfer bank.Transfer) (reply, error) {
	token, err := s.provider.bearerToken(ctx, user, s.url+"/mcp")
	if err != nil {
		return reply{}, err
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "assistant", Version: "1"}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint:   s.url + "/mcp",
		HTTPClient: &http.Client{Transport: &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}},
	}, nil)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = session.Close() }()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "transfer", Arguments: transfer})
	if err != nil {
		return reply{}, err
	}
	for _, content := range result.Content {
		if said, ok := content.(*mcp.TextContent); ok {
			return reply{said.Text, links.FindString(said.Text)}, nil
		}
	}
	return reply{}, errors.New("the result has no text")
}
