package browser

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/approve/oidc"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/gosdk"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
	"github.com/roundseal/roundseal/keys"
)

// These are the provider's claim uid, which is also what callers have as their subject.
const clerkID, managerID, directorID = "staff-1", "staff-2", "staff-3"

// The caller confirms the first tool, and a second person approves the other.
const smallPayment, largePayment = "pay_small", "pay_large"

// An office is a guarded server whose pages are on https, and a provider that signs people in to them.
type office struct {
	*provider
	t     *testing.T
	inbox string
	store pagetest.Store
	log   string // a file

	// tamper, if set, changes each request on its way to the pages, as a proxy might.
	tamper atomic.Pointer[func(*http.Request)]

	session *mcp.ClientSession
	mu      sync.Mutex
	links   []string
	answers []string
}

// newOffice takes the subject from the claim uid, unless change says otherwise.
func newOffice(t *testing.T, change func(*oidc.Options)) *office {
	o, routes := &office{t: t, log: filepath.Join(t.TempDir(), "log")}, http.NewServeMux()
	origin, _ := serveHTTPS(t, "127.0.0.1", routes)
	o.inbox = origin + "/approve/"
	o.provider = newProvider(t, o.inbox+"oidc/callback")

	log, err := os.Create(o.log)
	testserver.Require(t, err)
	t.Cleanup(func() { _ = log.Close() })
	guard, err := roundseal.NewGuard(roundseal.Config{
		Audience: "Example Bank", Keys: keys.Ephemeral(), Replay: &o.store, Logger: slog.New(slog.NewTextHandler(log, nil)),
	})
	testserver.Require(t, err)
	options := oidc.Options{
		Issuer: o.issuer, ClientID: clientID, ClientSecret: clientSecret, HTTPClient: o.client,
		Scopes: []string{"email", "staff"}, SubjectClaim: "uid",
	}
	if change != nil {
		change(&options)
	}
	signIn, err := oidc.New(options)
	testserver.Require(t, err)
	pages, err := approve.New(guard, approve.Options{
		BaseURL: origin + "/approve", SignIn: signIn,
		Allow: func(ctx context.Context, _ approve.Request, _ roundseal.Principal) (bool, error) {
			return oidc.HasClaim(ctx, "groups", "approvers"), nil
		},
		Answered: func(_ context.Context, _ approve.Request, d roundseal.Decision) {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.answers = append(o.answers, string(d.Verdict)+" by "+d.Approver.Subject)
		},
	})
	testserver.Require(t, err)
	routes.HandleFunc("/approve/", func(w http.ResponseWriter, r *http.Request) {
		if tamper := o.tamper.Load(); tamper != nil {
			(*tamper)(r)
		}
		pages.ServeHTTP(w, r)
	})
	o.connect(guard, pages)
	t.Cleanup(o.keptItsLinks)
	return o
}

// connect starts the server and its client. A call's _meta stands for its bearer token.
func (o *office) connect(guard *roundseal.Guard, pages *approve.Pages) {
	server := mcp.NewServer(&mcp.Implementation{Name: "bank", Version: "1"}, nil)
	for _, tool := range []string{smallPayment, largePayment} {
		mcp.AddTool(server, &mcp.Tool{Name: tool}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Paid."}}}, nil, nil
		})
	}
	gosdk.Protect(server, guard, &gosdk.Options{
		Pages: pages,
		Principal: func(_ context.Context, request mcp.Request) (*roundseal.Principal, error) {
			subject, _ := request.GetParams().GetMeta()["subject"].(string)
			return &roundseal.Principal{Issuer: o.issuer, Subject: subject}, nil
		},
		Gate: func(ctx context.Context, call gate.Call) error {
			by := map[string]approve.By{smallPayment: approve.ByCaller, largePayment: approve.BySecondPerson}[call.Tool]
			return approve.Question{Key: "pay", Message: "Send the money?", By: by}.Require(ctx)
		},
	})
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	_, err := server.Connect(o.t.Context(), serverEnd, nil)
	testserver.Require(o.t, err)
	o.session, err = mcp.NewClient(&mcp.Implementation{Name: "client", Version: "1"}, nil).Connect(o.t.Context(), clientEnd, nil)
	testserver.Require(o.t, err)
	o.t.Cleanup(func() { _ = o.session.Close() })
}

// call returns what the assistant of that subject is told.
func (o *office) call(subject, tool string) string {
	o.t.Helper()
	result, err := o.session.CallTool(o.t.Context(), &mcp.CallToolParams{
		Meta: mcp.Meta{"subject": subject}, Name: tool, Arguments: map[string]any{"to": "account 4711"},
	})
	testserver.Require(o.t, err)
	return result.Content[0].(*mcp.TextContent).Text
}

var linkPattern = regexp.MustCompile(`(?m)^https://\S+$`)

// ask makes a call that has to wait, and returns its link.
func (o *office) ask(subject, tool string) string {
	o.t.Helper()
	told := o.call(subject, tool)
	link := linkPattern.FindString(told)
	if link == "" {
		o.t.Fatalf("the assistant got no link: %s", told)
	}
	o.links = append(o.links, link)
	return link
}

// keptItsLinks ends every test.
func (o *office) keptItsLinks() {
	for _, link := range o.links {
		if o.hasHeard(path.Base(link)) {
			o.t.Error("the provider has learned a link")
		}
	}
}

// wantAnswers checks all answers so far, such as "approved by staff-1".
func (o *office) wantAnswers(want ...string) {
	o.t.Helper()
	o.mu.Lock()
	defer o.mu.Unlock()
	if !slices.Equal(o.answers, want) {
		o.t.Errorf("the answers are %q, want %q", o.answers, want)
	}
}

func (o *office) wantLogged(text string, want bool) {
	o.t.Helper()
	log, err := os.ReadFile(o.log)
	testserver.Require(o.t, err)
	if strings.Contains(string(log), text) != want {
		o.t.Errorf("the log has %q: %t, want %t:\n%s", text, !want, want, log)
	}
}

func (o *office) wantExchanges(want int32) {
	o.t.Helper()
	if got := o.exchanges.Load(); got != want {
		o.t.Errorf("the token endpoint was reached %d times, want %d", got, want)
	}
}
