package assistants

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/e2e/assistants/internal/assistant"
	"github.com/roundseal/roundseal/e2e/assistants/internal/bank"
)

// A local page opens while its call waits. A public page's link ends the turn, and
// a second call takes the answer.
var transports = []struct {
	name           string
	over           transport
	opened, linked int
}{
	{"stdio", overStdio, 1, 0},
	{"http", overHTTP(&mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}), 0, 1},
	{"http-sessions", overHTTP(nil), 0, 1}, // the SDK's default, on which every client speaks an older protocol
}

var answers = []struct {
	name     string
	button   button
	decision bank.Decision
}{
	{"yes", approveButton, yesOnPage},
	{"no", declineButton, noOnPage},
}

func TestAYesIsOneRunAndANoIsNone(t *testing.T) {
	t.Parallel()
	for _, a := range assistant.All() {
		for _, transport := range transports {
			for _, answer := range answers {
				t.Run(a.Name+"/"+transport.name+"/"+answer.name, func(t *testing.T) {
					t.Parallel()
					v := visitBank(t, transport.over, fourArguments)
					got := v.chat(a, answer.button)
					if got.opened != transport.opened || got.linked != transport.linked {
						t.Errorf("the person got %+v; want %d opened and %d linked", got, transport.opened, transport.linked)
					}
					v.wantDecided(answer.decision)
					v.wantCalls(1 + transport.linked)
				})
			}
		}
	}
}
