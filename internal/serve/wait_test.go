package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/internal/approval"
)

// An idleSite is one where nobody ever answers.
type idleSite struct {
	approval.Site
	url      string
	announce func(context.Context) error
}

func (idleSite) Name() string                     { return "idle" }
func (idleSite) Admits(*roundseal.Principal) bool { return true }
func (s idleSite) Offer(string) string            { return s.url }
func (idleSite) InInbox(string) bool              { return false }
func (idleSite) HasAllow() bool                   { return false }
func (idleSite) Announces() bool                  { return true }

func (s idleSite) Announce(ctx context.Context, _ *approval.Place, _ *approval.Request) error {
	if s.announce == nil {
		return nil
	}
	return s.announce(ctx)
}

// A waiter is a call that needs a yes.
type waiter struct {
	*fake
	progress []float64
}

func (*waiter) Answers() map[string]json.RawMessage { return nil }
func (*waiter) Tool(context.Context) (Tool, bool)   { return Tool{}, true }
func (*waiter) Refusal(text string) (string, bool)  { return text, true }

func (w *waiter) Progress(_ context.Context, progress float64, _ string) {
	w.progress = append(w.progress, progress)
}

func idleSetup(t *testing.T, site idleSite, ttl time.Duration) *Setup {
	guard, err := roundseal.NewGuard(roundseal.Config{Policy: roundseal.Policy{TTL: ttl}})
	if err != nil {
		t.Fatal(err)
	}
	pages, err := approval.New(guard, site, true)
	if err != nil {
		t.Fatal(err)
	}
	return &Setup{Guard: guard, Pages: pages}
}

// waits returns how long one call takes, and what it says.
func waits(t *testing.T, setup *Setup, client Client) (time.Duration, string) {
	w := &waiter{fake: &fake{client: client, handler: func(ctx context.Context, _ string) (none Reply[string, Elicitation], _ error) {
		return none, ask.Require(ctx, "sure", "Sure?")
	}}}
	began := time.Now()
	reply, err := Serve(t.Context(), setup, "", w)
	took, sent := time.Since(began), len(w.progress)
	time.Sleep(time.Second)
	if err != nil || sent < int(took/nextProgress) || took == 0 && sent > 0 || len(w.progress) != sent ||
		!slices.IsSorted(w.progress) || len(slices.Compact(w.progress)) != sent {
		t.Errorf("%v, and in %v the progress was %v", err, took, w.progress)
	}
	return took, reply.Result
}

func TestHowLongACallWaitsAtAPage(t *testing.T) {
	const second = time.Second
	for _, c := range []struct {
		client             Client
		ttl, local, public time.Duration // the last for a repeated call
	}{
		{client: Client{Name: "unknown"}, local: 25 * second, public: 4 * second},
		{client: Client{Name: "unknown", Declared: URL}, local: 25 * second, public: 25 * second},
		{client: Client{Name: "opencode"}, local: 50 * second, public: 25 * second},
		{client: Client{Name: "@langchain/mcp-adapters"}, local: 50 * second, public: 25 * second},
		{client: Client{Name: "gemini-cli-mcp-client"}, local: 240 * second, public: 25 * second},
		{client: Client{Name: "ai-sdk-mcp-client"}, local: 240 * second, public: 25 * second},
		{client: Client{Name: "codex-mcp-client"}, local: 240 * second, public: 25 * second},
		{client: Client{Name: "claude-code"}, ttl: time.Minute, local: time.Minute, public: 25 * second},
		{client: Client{InTask: true, Detached: true}, local: 10 * time.Minute, public: 25 * second},
	} {
		synctest.Test(t, func(t *testing.T) {
			ttl := cmp.Or(c.ttl, 10*time.Minute)
			local, _ := waits(t, idleSetup(t, idleSite{}, ttl), c.client)
			slowOpener := idleSite{announce: func(ctx context.Context) error { <-ctx.Done(); return nil }}
			opening, _ := waits(t, idleSetup(t, slowOpener, ttl), c.client)
			public := idleSetup(t, idleSite{url: "https://bank.example/link"}, ttl)
			first, text := waits(t, public, Client{Name: c.client.Name})
			repeated, _ := waits(t, public, c.client)
			if local != c.local || opening != c.local || first != 0 || repeated != c.public || !strings.Contains(text, "end your turn") {
				t.Errorf("%+v waited %v and %v at a local page, and %v and %v at a public one: %s", c.client, local, opening, first, repeated, text)
			}
		})
	}
}

func TestTheModelIsToldWhatTheUserCanDoAboutABrowser(t *testing.T) {
	for cause, want := range map[error][]string{
		approval.ErrNoDisplay:   {"DISPLAY", `"env" of the client's entry`},
		approval.ErrNotFetched:  {"20 s", "BROWSER", `"env" of the client's entry`},
		errors.New("a private"): {"log says why"},
	} {
		synctest.Test(t, func(t *testing.T) {
			_, text := waits(t, idleSetup(t, idleSite{announce: func(context.Context) error { return cause }}, time.Minute), Client{})
			for _, phrase := range append(want, "has not run") {
				if !strings.Contains(text, phrase) || strings.Contains(text, "private") {
					t.Errorf("want %q in %q", phrase, text)
				}
			}
		})
	}
}
