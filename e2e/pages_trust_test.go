package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
	"github.com/roundseal/roundseal/replay"
)

func confirmByHand(a *action, q json.RawMessage) fixture.Handler {
	return func(ctx context.Context, in input) (output, error) {
		if !strings.Contains(string(in.Answers["confirm"]), `"confirm":true`) {
			return output{Questions: questions{"confirm": q}}, nil
		}
		return a.after(nothing)(ctx, in)
	}
}

func TestUnderAlwaysAnOldClientCannotAnswerForItself(t *testing.T) {
	elsewhere := func(with func(context.Context) context.Context) mcp.Middleware {
		return func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (res mcp.Result, err error) {
				var wg sync.WaitGroup
				wg.Go(func() { res, err = next(with(ctx), method, req) })
				wg.Wait()
				return res, err
			}
		}
	}
	for name, sending := range map[string][]mcp.Middleware{
		"directly":                  nil,
		"on a goroutine":            {elsewhere(context.WithoutCancel)},
		"with a context of its own": {elsewhere(func(context.Context) context.Context { return context.Background() })},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, withRelay(kinds[:1]), func(r *rig) {
				var a action
				r.version, r.first.Capabilities = old, `{"elicitation":{"form":{}}}`
				server := r.newSite(approve.Options{Always: true}).replica(fleet(), confirmByHand(&a, fixture.Form("Sure?", "confirm", "boolean")))
				if r.sdk == relay {
					r.connect(server).linkAfter()
					r.ran(&a, 0)
					return
				}
				want := "Show the user this link"
				if s, ok := server.(fixture.GoSDK); ok {
					s.AddSendingMiddleware(sending...)
					want = "asks the user only on a page"
				}
				r.told(r.connect(signedIn{server}).call(), "has not run", want) // and it is asked nothing
				r.ran(&a, 0)
			})
		})
	}
}

func TestUnderAlwaysAHandlersOwnRequestIsLeftAlone(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	r.version = old
	server := r.newSite(approve.Options{Always: true}).replica(fleet(), nil).(fixture.GoSDK)
	mcp.AddTool(server.Server, &mcp.Tool{Name: "op"}, func(ctx context.Context, req *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		_, err := req.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Which?", RequestedSchema: json.RawMessage(`{"type":"object"}`)})
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil, err
	})
	r.connect(signedIn{server}).gets("done", decline)
}

func TestUnderAlwaysAFormThatFitsNoPageEndsTheCall(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		var a action
		q := json.RawMessage(`{"method":"elicitation/create","params":{"message":"Sure?","requestedSchema":{"type":"object","properties":{"confirm":{"type":"boolean"},"why":{"type":"object"}},"required":["confirm"]}}}`)
		r.newSite(approve.Options{Always: true}).replica(fleet(), confirmByHand(&a, q))
		got := r.send(r.first)
		if r.told(got, "has not run", "asks the user only on a page"); got.Result.RequestState != "" || got.Result.InputRequests != nil {
			r.Error(got.Body)
		}
		r.ran(&a, 0)
		r.logged("Always is set")
	})
}

func TestARetryGetsWhatWasSentAfterThePage(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		var a action
		guard := r.guard(keeping())
		r.options.Pages = must(approve.Local(guard, &approve.LocalOptions{Open: func(url string) error {
			go func() { _, _ = browse(url, "", "accept") }()
			return nil
		}}))
		r.Cleanup(func() { _ = r.options.Pages.Close() })
		r.listen(r.server(guard, r.askFirst(require, a.run)).HTTP(false))
		retry := r.first.Retry(r.asks(r.first, "confirm"), `{"confirm":`+empty+`}`)
		r.finishes(retry, "done 1")
		if again := r.send(retry); again.Text() != "done 1" {
			r.Errorf("the action ran, and the retry is told: %s", again.Text())
		}
	})
}

func TestANoToAConfirmDoesNotClaimThatNothingRan(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		paid, release := make(chan struct{}), make(chan struct{})
		s := r.withPages(fleet(), approve.Options{}, func(ctx context.Context, _ input) (output, error) {
			if err := ask.Confirm(ctx, "tip", "Add a tip?"); errors.Is(err, ask.ErrPaused) {
				return output{}, err
			}
			close(paid)
			<-release
			return output{Text: "paid"}, nil
		})
		s.press(s.link(r.first), "decline")
		done := make(chan struct{})
		go func() { defer close(done); r.send(r.first) }()
		<-paid
		if text := r.send(r.first).Text(); strings.Contains(text, "Nothing after the question ran") {
			r.Errorf("paid, and told: %s", text)
		}
		close(release)
		<-done
	})
}

func TestACallWithItsOwnAnswersDoesNotJoinAnothersPage(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		s := r.newSite(approve.Options{})
		r.first.Capabilities = `{"elicitation":{"form":{}}}`
		s.replica(fleet(), func(ctx context.Context, _ input) (output, error) {
			to, err := ask.Form[account](ctx, "account", "Which account?")
			if err == nil {
				err = approve.Require(ctx, "ok", "Send to "+to.IBAN+"?")
			}
			return output{Text: "sent to " + to.IBAN}, err
		})
		one, two := r.asks(r.first, "account"), r.asks(r.first, "account")
		s.press(s.link(r.first.Retry(one, giveAccount)), "accept")
		if got := r.send(r.first.Retry(two, `{"account":`+fill(`{"iban":"FR14"}`)+`}`)).Text(); !strings.Contains(got, "were not used") {
			r.Errorf("the call that answered FR14 got %q", got)
		}
	})
}

// A lapsingStore, once armed, makes one write and is down before it can say so.
type lapsingStore struct {
	*replay.Memory
	armed, down atomic.Bool
}

func (o *lapsingStore) Swap(ctx context.Context, id string, old, value []byte, ttl time.Duration) (bool, error) {
	ok, err := o.Memory.Swap(ctx, id, old, value, ttl)
	if o.armed.Swap(false) {
		o.down.Store(true)
		return false, errors.New("connection reset")
	}
	return ok, err
}

func (o *lapsingStore) Get(ctx context.Context, id string) ([]byte, error) {
	if o.down.Load() {
		return nil, errors.New("connection refused")
	}
	return o.Memory.Get(ctx, id)
}

func TestANoWhoseWriteSeemedToFailIsAuditedAtPickUp(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var a action
		store := &lapsingStore{Memory: replay.NewMemory(0)}
		c := fleet()
		c.Replay, c.Audit = store, r.seen.audit
		s := r.withPages(c, approve.Options{}, a.after(func(ctx context.Context) error { return approve.Require(ctx, "ok", "Pay?") }))
		link := s.link(r.first)
		store.armed.Store(true)
		_, _ = browse(link, "alice", "decline")
		store.down.Store(false)
		s.press(link, "decline")
		r.told(r.send(r.first), "declined")
		if got := r.seen.verdicts(); got != "ok=declined" {
			r.Errorf("audit has %q", got)
		}
	})
}

func TestAPagesYesStaysSingleUseInLaterTokens(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var a action
		c := fleet()
		c.Policy.Reusable = true
		r.first.Capabilities = `{"roots":{}}`
		s := r.newSite(approve.Options{Always: true})
		s.replica(c, func(ctx context.Context, in input) (output, error) {
			if err := ask.Confirm(ctx, "confirm", "Pay?"); err != nil {
				return output{}, err
			}
			if in.Answers["roots"] == nil {
				return output{Questions: questions{"roots": fixture.Roots()}}, nil
			}
			return a.after(nothing)(ctx, in)
		})
		s.press(s.link(r.first), "accept")
		retry := r.first.Retry(r.asks(r.first, "roots"), `{"roots":{"roots":[]}}`)
		r.send(retry)
		r.send(retry)
		r.ran(&a, 1)
	})
}

func TestHangingUpDoesNotCutNotifyOff(t *testing.T) {
	r := newRig(t, "mcpgo", "tool")
	var a action
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	r.withPages(fleet(), approve.Options{Notify: func(ctx context.Context, _ approve.Request) error {
		hangUp()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200 * time.Millisecond):
			return nil
		}
	}}, a.after(func(ctx context.Context) error { return approve.Require(ctx, "ok", "Pay?") }))
	_, _ = rawclient.Send(ctx, http.DefaultClient, r.url, r.first)
	time.Sleep(500 * time.Millisecond)
	r.neverLogged("cause=notify")
}

func TestARequestBelongsToThePagesThatParkedIt(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	var act action
	config, handler := fleet(), act.after(func(ctx context.Context) error { return approve.Require(ctx, "ok", "Pay?") })
	s := r.withPages(config, approve.Options{Allow: func(context.Context, approve.Request, roundseal.Principal) (bool, error) { return false, nil }}, handler)
	link, strict := path.Base(s.link(r.first)), r.url

	lax := r.newSite(approve.Options{})
	lax.opts.BaseURL += "-lax"
	lax.replica(config, handler)

	guard, opened := r.guard(config), make(chan string, 1)
	r.options.Pages = must(approve.Local(guard, &approve.LocalOptions{Open: func(url string) error {
		opened <- url
		_, err := browse(url, "", "decline")
		return err
	}}))
	defer func() { _ = r.options.Pages.Close() }()
	r.listen(r.server(guard, handler).HTTP(false))
	r.told(r.send(r.first), "declined")
	local := <-opened

	for _, base := range []string{lax.opts.BaseURL + "/", strings.TrimSuffix(local, path.Base(local))} {
		if _, err := browse(base+link, "alice", "accept"); err == nil {
			t.Errorf("%s took the answer", base)
		}
	}
	r.url = strict
	s.link(atOnce(r.first))
	r.ran(&act, 0)
}

// An unreplicatedStore makes each write, and then reports that no replica has it.
type unreplicatedStore struct {
	replay.Memory
	alone atomic.Bool
}

func (s *unreplicatedStore) Swap(ctx context.Context, id string, old, value []byte, ttl time.Duration) (bool, error) {
	stored, err := s.Memory.Swap(ctx, id, old, value, ttl)
	if s.alone.Load() {
		return false, errors.New("no replica confirmed the write")
	}
	return stored, err
}

func TestADecisionThatIsNotSafelyStoredIsNotCalledSaved(t *testing.T) {
	r, config, store := newRig(t, "gosdk", "tool"), fleet(), new(unreplicatedStore)
	config.Replay = store
	link := r.withPages(config, approve.Options{}, new(action).after(require)).link(r.first)
	store.alone.Store(true)
	if page, err := browse(link, "alice", "decline"); err == nil {
		t.Error(page)
	}
}

// A stallingStore, once armed, takes one claim and reports that it failed.
type stallingStore struct {
	replay.Memory
	armed atomic.Bool
}

func (s *stallingStore) Claim(ctx context.Context, id string, ttl time.Duration) (bool, error) {
	first, err := s.Memory.Claim(ctx, id, ttl)
	if s.armed.Swap(false) {
		return false, errors.New("timed out")
	}
	return first, err
}

func TestAPageWhoseTokenAStallSpentDoesNotHoldUpEveryCall(t *testing.T) {
	t.Parallel() // its calls wait 20 s in all
	r, config, store := newRig(t, "gosdk", "tool"), keeping(), new(stallingStore)
	config.Replay = store
	s := r.withPages(config, approve.Options{}, new(action).after(require))
	link := s.link(r.first)
	s.press(link, "accept")
	store.armed.Store(true)
	r.fails(r.first, "cause=store")
	calls := 1
	for ; strings.Contains(r.told(r.send(r.first), "unknown"), "for now") && calls < 10; calls++ {
		r.neverLogged(alert)
		s.shows(link, "Nothing has run yet")
	}
	if r.logged(alert); calls == 1 {
		t.Error("one call waited for all 20 s, which its client may not")
	}
	s.shows(link, "outcome is unknown")
	s.link(r.first)
}
