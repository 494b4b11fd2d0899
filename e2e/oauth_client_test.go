package e2e

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gosdk"
)

func TestAPagesYesAndItsGrantStayWithTheirOAuthClientAndIssuer(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	r.first.Capabilities, r.first.User = `{}`, "alice.chat"
	var act action
	s, guard := r.newSite(approve.Options{}), r.guard(fleet())
	s.current.Store(must(approve.New(guard, s.opts)))
	server := fixture.NewGoSDK(nil, map[string]fixture.Handler{"op": act.after(offering(time.Hour))})
	gosdk.Protect(server.Server, guard, &gosdk.Options{Pages: s.current.Load(), Principal: func(_ context.Context, request mcp.Request) (*roundseal.Principal, error) {
		parts := strings.Split(strings.TrimPrefix(request.GetExtra().Header.Get("Authorization"), "Bearer ")+"..", ".")
		return &roundseal.Principal{Subject: parts[0], Client: parts[1], Issuer: parts[2]}, nil
	}})
	r.listen(server.HTTP(false))

	s.press(s.link(r.paying(0)), "grant")
	for amount, done := range []string{"done 1", "done 2"} { // by the yes, and then by its grant
		for _, other := range []string{"alice.editor", "alice.Chat", "alice", "alicechat", "alice.chat.elsewhere"} {
			call := r.paying(amount)
			call.User = other
			s.link(call)
		}
		r.finishes(r.paying(amount), done)
	}
}
