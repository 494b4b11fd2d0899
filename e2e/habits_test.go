package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

// This file has what a client's name changes, and what it must not.

const claudeCode, codex, langChain = "claude-code", "codex-mcp-client", "@langchain/mcp-adapters"

// meet connects a peer with this name to a new server with a site.
func (r *rig) meet(name string, opts approve.Options, handler fixture.Handler) (*site, *peer) {
	r.first.Client = name
	config := keeping()
	config.Audit = r.seen.audit
	s := r.newSite(opts)
	return s, r.connect(signedIn{s.replica(config, handler)})
}

// linkAfter wants a call with these answers to end in the text with a link or, on the
// relay, to open a page.
func (p *peer) linkAfter(answers ...string) string {
	p.Helper()
	if p.sdk == relay {
		return p.leaveAtPage(func() string { return p.call(answers...).Body }, func() {
			p.write(fixture.Cancellation(1) + "\n" + `{"jsonrpc":"2.0","id":2,"method":"ping"}`) // whose response ends the wait
		})
	}
	return linkPattern.FindString(p.told(p.call(answers...), "has not run", "link", "end your turn"))
}

func (r *rig) decided(want string) {
	r.Helper()
	if got := r.seen.verdicts(); got != want {
		r.Errorf("the decisions are %q, want %q", got, want)
	}
}

func TestARefusalThatNobodySawIsNoAnswer(t *testing.T) {
	for name, refusal := range map[string]string{codex: decline, claudeCode: dismiss} {
		inEachEra(t, withRelayTools(threeKinds), func(r *rig) {
			var act, runs action
			s, p := r.meet(name, approve.Options{}, r.askFirst(func(ctx context.Context) error { runs.Add(1); return require(ctx) }, act.run))
			link := p.linkAfter(refusal) // and no prompt, although it declares URLs
			r.ran(&runs, 1)
			r.decided("")
			r.logged("too fast to have shown it", "client="+name)
			s.press(link, "accept")
			p.gets("done 1")
			r.decided("confirm=approved")
		})
	}
}

func TestAnyOtherNoStands(t *testing.T) {
	for _, c := range []struct{ name, answer, verdict string }{
		{codex, afterReading + decline, "declined"}, {claudeCode, afterReading + dismiss, "canceled"},
		{codex, unticked, "declined"}, {"gemini-cli-mcp-client", decline, "declined"}, {"Claude-Code", decline, "declined"},
	} {
		inEachEra(t, withRelay(kinds[:1]), func(r *rig) {
			_, p := r.meet(c.name, approve.Options{}, r.askFirst(require, new(action).run))
			r.told(p.call(c.answer), "Do not try again")
			r.decided("confirm=" + c.verdict)
		})
	}
}

func TestAnUnseenRefusalStandsIfNoPageCanBeHad(t *testing.T) {
	inEachEra(t, withRelay(kinds[:1]), func(r *rig) {
		r.first.Client = codex
		config := roundseal.Config{Audit: r.seen.audit}
		r.told(r.talk(config, r.askFirst(require, new(action).run)).call(decline), "declined, or the client did")
		anonymous := r.connect(r.newPublicSite(approve.Options{}).replica(config, r.askFirst(require, new(action).run)))
		r.told(anonymous.call(decline), "declined, or the client did")
		r.decided("confirm=declined confirm=declined")
	})
}

func TestARefusalStandsIfItsTokenHasNoSendingTime(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		r.newSite(approve.Options{}).replica(roundseal.Config{}, r.askFirst(require, new(action).run))
		pause := r.asks(r.first, "confirm")
		r.first.Client = codex
		r.told(r.send(r.first.Retry(pause, `{"confirm":`+decline+`}`)), "declined")
	})
}

func TestAnOldClientsRefusalsAreTimedOneByOne(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		r.version = old
		_, p := r.meet(codex, approve.Options{}, r.askFirst(func(ctx context.Context) error {
			_, err := ask.Form[account](ctx, "account", "Which account?")
			return errors.Join(err, require(ctx))
		}, new(action).run))
		r.told(p.call(afterReading+decline, decline), "declined")
		r.first.Arguments = `{"amount":2}`
		p.linkAfter(afterReading+fill(`{"iban":"DE89"}`), decline)
	})
}

func TestAFormThatNobodySawGoesToAPage(t *testing.T) {
	inEachEra(t, kinds[:1], func(r *rig) {
		s, p := r.meet(codex, approve.Options{}, transferWithAsk)
		s.press(p.linkAfter(decline), "accept")
		s.press(p.linkAfter(decline), "accept")
		p.gets("sent 1 to DE89")
	})
}

func TestAHandWrittenPauseThatNobodySawMovesWithNoRun(t *testing.T) {
	inEachEra(t, withRelay(kinds[:1]), func(r *rig) {
		if r.sdk == "gosdk" && r.version == old {
			return // the SDK's bridge asks by itself
		}
		var act action
		s, p := r.meet(codex, approve.Options{}, func(_ context.Context, in input) (output, error) {
			if in.State == "" {
				return output{State: "asked", Questions: questions{"sure": fixture.Form("Really?", "confirm", "boolean")}}, nil
			}
			return output{Text: fmt.Sprint(in.State, act.Add(1), len(in.Answers))}, nil // it would take no answer for a yes
		})
		link := p.linkAfter(decline)
		r.ran(&act, 0)
		s.shows(link, "Really?")
		s.press(link, "accept")
		p.gets("asked1 1")
	})
}

const fourArguments = `{"amount":1,"currency":"EUR","memo":"rent","to":"ACME-7731"}`

func TestAConfirmationThatWouldBeCutGoesToAPage(t *testing.T) {
	inEachEra(t, withRelay(kinds[:1]), func(r *rig) {
		r.options.Gate, r.first.Capabilities = gate.Destructive, formsOnly
		s, p := r.meet(claudeCode, approve.Options{}, new(action).after(nothing))
		r.first.Arguments = `{"amount":1,"currency":"EUR","to":"ACME-7731"}`
		p.gets("done 1", yes)
		if got := p.asked[0]; !strings.HasPrefix(got.Message, "Run op") || !strings.Contains(string(got.RequestedSchema), `"default":false`) {
			r.Errorf("%s %s", got.Message, got.RequestedSchema)
		}
		s.shows(p.linkAfter(), "already confirmed", "ACME-7731") // the notice would push it out

		r.first.Arguments = `{"to":"` + strings.Repeat("x", 80) + `"}`
		p.linkAfter()
		r.first.Arguments = fourArguments
		s.press(p.linkAfter(), "accept")
		p.gets("done 2")

		_, p = r.meet(codex, approve.Options{}, new(action).after(nothing))
		p.gets("done 1", yes)
	})
}

func TestWithNoPageACutConfirmationSaysSo(t *testing.T) {
	inEachEra(t, withRelay(kinds[:1]), func(r *rig) {
		r.options.Gate, r.first.Client, r.first.Arguments = gate.Destructive, claudeCode, fourArguments
		asksInTheClient := func(p *peer) {
			r.Helper()
			p.gets("done 1", yes)
			if first, rest, _ := strings.Cut(p.asked[0].Message, "\n"); !strings.Contains(first, "may hide the rest") || !strings.HasSuffix(rest, `"ACME-7731"`) {
				r.Error(p.asked[0].Message)
			}
			r.told(p.call(decline), "declined")
		}
		handler := func() fixture.Handler { return new(action).after(nothing) }
		asksInTheClient(r.talk(roundseal.Config{}, handler()))
		asksInTheClient(r.connect(r.newPublicSite(approve.Options{}).replica(roundseal.Config{}, handler()))) // as nobody

		var link string
		asksInTheClient(r.connect(r.withLocalPages(roundseal.Config{}, handler(), func(url string) error {
			link = url
			return errors.New("no display")
		})))
		if page, _ := browse(link, "", "accept"); !strings.Contains(page, "no longer valid") {
			r.Error(page)
		}
	})
}

func TestACutConfirmationReachesTheClientWhateverKeepsItFromAPage(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		r.options.Gate, r.first.Client, r.first.Capabilities = gate.Destructive, claudeCode, formsOnly
		s := r.newSite(approve.Options{})
		s.replica(roundseal.Config{}, new(action).after(nothing))
		for i := range 32 {
			r.first.Arguments = fmt.Sprintf(`{"a":%d,"b":2,"c":3,"d":4}`, i)
			s.link(r.first)
		}
		r.first.Arguments = fourArguments
		r.wantIn(r.asks(r.first, gateKey).Body, "may hide the rest")

		// The call that parked it has left by the time that the opener fails.
		opening, failed := make(chan string, 2), make(chan struct{})
		r.seeHangUps(r.withLocalPages(roundseal.Config{}, new(action).after(nothing), func(url string) error {
			opening <- url
			<-failed
			return errors.New("no browser")
		}))
		ctx, hangUp := context.WithCancel(r.Context())
		go func() { <-opening; hangUp() }()
		_, _ = rawclient.Send(ctx, http.DefaultClient, r.url, r.first)
		eventually(r.T, func() bool { return goroutinesIn("web.(*tabs).show(") == 0 })
		close(failed)
		pause := r.asks(r.first, gateKey)
		r.wantIn(pause.Body, "may hide the rest")
		r.finishes(r.first.Retry(pause, passTheGate), "done 1")
	})
}

func TestAHandlerThatDoesNotAskAgainAfterAnUnseenRefusalIsLogged(t *testing.T) {
	inEachEra(t, kinds[:1], func(r *rig) {
		var runs action
		_, p := r.meet(codex, approve.Options{}, new(action).after(func(ctx context.Context) error {
			if runs.Add(1) > 1 {
				return nil
			}
			return ask.Confirm(ctx, "tip", "Tip?")
		}))
		p.gets("done 1", decline)
		r.logged("did not ask again")
	})
}

// withLocalPages returns a server whose pages are shown by open.
func (r *rig) withLocalPages(config roundseal.Config, handler fixture.Handler, open func(string) error) fixture.Server {
	guard := r.guard(config)
	r.useLocalPages(guard, approve.LocalOptions{Open: open})
	return r.server(guard, handler)
}

func (r *rig) useLocalPages(guard *roundseal.Guard, opts approve.LocalOptions) {
	pages := must(approve.Local(guard, &opts))
	r.Cleanup(func() { go pages.Close() }) //nolint:errcheck // it would wait for a reload that no test makes
	r.options.Pages = pages
}

func TestAClientThatReusesAnswersIsNeverAsked(t *testing.T) {
	inEachEra(t, kinds[:1], func(r *rig) {
		s, p := r.meet(langChain, approve.Options{}, transferWithAsk)
		s.press(p.linkAfter(), "accept")
		s.press(p.linkAfter(), "accept")
		p.gets("sent 1 to DE89")

		r.options.Pages = nil // a name never decides whether
		r.talk(roundseal.Config{}, new(action).after(require)).gets("done 1", yes)
	})
}

func requireOnAPage(ctx context.Context) error { return approve.Require(ctx, "confirm", "Sure?") }

func TestARefusedPromptCancelsTheCallersOwnRequest(t *testing.T) {
	for name, refusal := range map[string]string{"": decline, "other": dismiss, claudeCode: afterReading + decline} {
		inEachEra(t, kinds[:1], func(r *rig) {
			var act action
			s, p := r.meet(name, approve.Options{}, act.after(requireOnAPage))
			r.lacks(r.told(p.call(refusal), "canceled", "Do not try again"), "http")
			link := p.asked[0].URL
			s.shows(link, "Canceled", "will not run")
			if _, err := browse(link, "alice", "accept"); err == nil {
				r.Error("a canceled request took a yes")
			}
			if r.decided("confirm=canceled"); r.seen.decisions[0].OnPage || r.seen.decisions[0].Approver != nil {
				r.Errorf("%+v", r.seen.decisions)
			}
			anew := p.linkAfter(later)
			r.lacks(s.shows(anew, "Sure?"), "declined")
			r.ran(&act, 0)
		})
	}
}

func TestARefusedPromptThatIsNobodysNoLeavesTheLink(t *testing.T) {
	carol := func(_ context.Context, _ approve.Request, person roundseal.Principal) (bool, error) {
		return person.Subject == "carol", nil
	}
	slowly := func(context.Context, approve.Request) error { time.Sleep(600 * time.Millisecond); return nil }
	for _, c := range []struct {
		name, person string
		opts         approve.Options
	}{{"other", "carol", approve.Options{Allow: carol}}, {codex, "alice", approve.Options{Notify: slowly}}} {
		inEachEra(t, kinds[:1], func(r *rig) {
			_, p := r.meet(c.name, c.opts, new(action).after(requireOnAPage))
			must(browse(p.linkAfter(decline), c.person, "accept"))
			p.gets("done 1")
			r.decided("confirm=approved")
		})
	}
}

func TestWhatARefusedPromptCannotUndoOrStart(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var act action
		s := r.withPages(roundseal.Config{Audit: r.seen.audit}, approve.Options{}, act.after(requireOnAPage))
		refused := r.first
		refused.Capabilities, refused.Answers = urlOnly, `{"roundseal.page":`+decline+`}`
		link := s.link(r.first)
		for _, name := range []string{codex, langChain} { // which were never prompted
			again := refused
			again.Client = name
			s.link(again)
		}
		bob := refused
		bob.User = "bob"
		r.told(r.send(bob), "did not run", "Do not try again") // he has no request

		s.press(link, "accept")
		r.finishes(refused, "done 1")
		r.decided("confirm=approved")
	})
}

func TestAClientGetsControlCharactersAsEscapesAndNoBlankLine(t *testing.T) {
	inEachEra(t, withRelay(kinds[:1]), func(r *rig) {
		const plain = "می\u200cخواهم ❤\ufe0f\n"
		p := r.talk(keeping(), r.askFirst(func(ctx context.Context) error {
			return ask.Require(ctx, "confirm", plain+"\x1b[2J\r\u009b\u202e\u2066\u200f\u2028")
		}, new(action).run))
		p.gets("done 1", yes)
		p.gets("done 2", yes)
		if notice, message, _ := strings.Cut(p.asked[0].Message, "\n"); !strings.Contains(notice, "already") || message != plain+`\x1b[2J\r\u009b\u202e\u2066\u200f\u2028` {
			r.Errorf("%q", p.asked[0].Message)
		}
	})
}
