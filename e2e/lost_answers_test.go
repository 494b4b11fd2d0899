package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

// A wipe asks only while its target is in use, so it acts if an answer goes astray.
type wipe struct {
	action
	idle    atomic.Bool
	entered atomic.Int32
	message string
}

func (w *wipe) handler() fixture.Handler { return w.after(w.confirm) }

func (w *wipe) confirm(ctx context.Context) error {
	if w.entered.Add(1); w.idle.Load() {
		return nil
	}
	return ask.Require(ctx, "confirm", "It is in use. Wipe it?"+w.message)
}

func hooked(config roundseal.Config) (roundseal.Config, *hookedStore) {
	store := &hookedStore{RecordStore: config.Replay.(replay.RecordStore)}
	config.Replay = store
	return config, store
}

func (s *site) shows(link string, phrases ...string) string {
	s.Helper()
	page, _ := browse(link, "alice", "")
	s.wantIn(page, phrases...)
	return page
}

const formsOnly = `{"elicitation":{"form":{}}}`

func TestAnEmptyAcceptMovesARequireToAPageWithNoRun(t *testing.T) {
	inEachEra(t, kinds[:1], func(r *rig) {
		for _, tail := range []string{"", strings.Repeat(" Really?", 1500) + " The end."} {
			w, gated := &wipe{message: tail}, new(action)
			r.first.Capabilities = formsOnly
			r.options.Gate = func(context.Context, gate.Call) error { gated.Add(1); return nil }
			s := r.newSite(approve.Options{})
			p := r.connect(signedIn{s.replica(fleet(), func(ctx context.Context, in input) (output, error) {
				to, err := ask.Form[account](ctx, "account", "Which account?")
				if err != nil {
					return output{}, err
				}
				out, err := w.handler()(ctx, in)
				w.idle.Store(true)
				return output{Text: out.Text + " for " + to.IBAN}, err
			})})
			link := linkPattern.FindString(r.told(p.call(fill(`{"iban":"FR14"}`), empty), "link"))
			if r.ran(&w.action, 0); w.entered.Load() != 1 || gated.Load() != 2 {
				r.Errorf("the handler ran %d times, and the gate %d", w.entered.Load(), gated.Load())
			}
			s.shows(link, "Wipe it?"+tail)
			s.press(link, "accept")
			p.gets("done 1 for FR14")
		}
	})
}

func TestARequireThatTheTokenCannotCarryGoesToAPageAtOnce(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		w := &wipe{message: strings.Repeat("🙂", 15_000)}
		s := r.withPages(fleet(), approve.Options{}, r.askFirst(w.confirm, w.run))
		r.first.Capabilities = formsOnly
		s.press(s.link(r.first), "accept")
		r.finishes(r.first, "done 1")
	})
}

func TestAnEmptyAcceptEndsACallWhoseTokenHasOnlyTheStartOfTheMessage(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		w, config := &wipe{message: strings.Repeat(" Really?", 500)}, fleet()
		r.first.Capabilities = formsOnly
		r.newSite(approve.Options{}).replica(config, w.handler())
		pause := r.asks(r.first, "confirm")

		// Seal it again as an earlier release did.
		call := roundseal.Call{Method: "tools/call", ProtocolVersion: modern, Target: "op", Arguments: []byte(r.first.Arguments), Principal: &roundseal.Principal{Subject: "alice"}, Token: pause.Result.RequestState}
		round := must(r.guard(config).Begin(r.Context(), call))
		carried, _ := round.Resumed()
		carried.Journal = bytes.Replace(carried.Journal, []byte(" Really?"), nil, 400)
		pause.Result.RequestState = must(round.Pause(r.Context(), carried))

		w.idle.Store(true)
		r.told(r.send(r.first.Retry(pause, `{"confirm":`+empty+`}`)), "no yes or no")
		r.ran(&w.action, 0)
	})
}

func TestANoThatADeadCallWaitedForAnswersTheNextCall(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var w wipe
		config, store := hooked(fleet())
		s := r.withPages(config, approve.Options{}, w.handler())
		link := s.link(r.first)
		var reads action
		store.always(func(context.Context, string) error { reads.Add(1); return nil })
		_, hangUp := r.start(r.first) // which go-sdk does not see, and mcp-go does
		eventually(r.T, func() bool { return reads.Load() > 3 })
		hangUp()
		s.press(link, "decline")
		time.Sleep(500 * time.Millisecond)

		w.idle.Store(true)
		r.told(r.send(r.first), "declined")
		r.ran(&w.action, 0)
		r.lacks(s.shows(link, "The action will not run"), "Ended")
		r.finishes(r.first, "done 1") // it is told once
	})
}

func TestANoOnStdioAnswersOnlyTheCallThatWaited(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		var w wipe
		guard := r.guard(roundseal.Config{})
		r.options.Pages = must(approve.Local(guard, &approve.LocalOptions{Open: func(url string) error {
			_, err := browse(url, "", "decline")
			return err
		}}))
		r.Cleanup(func() { _ = r.options.Pages.Close() })
		r.version, r.first.Capabilities = modern, `{}`
		p := r.connect(r.server(guard, r.askFirst(w.confirm, w.run)))
		r.told(p.call(), "declined")
		w.idle.Store(true)
		p.gets("done 1")
	})
}

func TestADestructiveToolDoesNotRunIfTheIndexCannotBeRead(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		r.Parallel()
		var w wipe
		config, store := hooked(fleet())
		s := r.newSite(approve.Options{})
		server := s.replica(config, r.askFirst(w.confirm, w.run))
		r.first.Capabilities = `{}`
		s.press(s.link(r.first), "decline")
		w.idle.Store(true)
		faults := []func(context.Context) error{
			func(context.Context) error { return errStoreDown },
			func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
		}
		for _, fault := range faults {
			store.once("get", fault)
			r.told(r.send(r.first), "did not run", "try again")
		}
		r.told(r.send(r.first), "declined")
		r.ran(&w.action, 0)

		for _, annotations := range []string{`{"readOnlyHint":true}`, `{"destructiveHint":false}`} {
			addTool(server, annotations, new(action))
			store.once("get", faults[0])
			r.finishes(r.first, "done 1")
		}
	})
}

func TestADestructiveToolDoesNotRunIfItsCallerCannotBeLookedUp(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var w wipe
		var down atomic.Bool
		r.options.Directory = func() error { return map[bool]error{true: errors.New("timed out")}[down.Load()] }
		s := r.newSite(approve.Options{})
		server := s.replica(fleet(), w.handler())
		r.first.Capabilities = `{}`
		s.press(s.link(r.first), "decline")
		w.idle.Store(true)
		down.Store(true)
		r.told(r.send(r.first), "did not run", "try again")
		down.Store(false)
		r.told(r.send(r.first), "declined")
		r.ran(&w.action, 0)

		down.Store(true)
		addTool(server, `{"readOnlyHint":true}`, new(action))
		r.finishes(r.first, "done 1")
	})
}

// rotated returns two replicas' configs, of which the second has missed a rotation.
func rotated() (current, stale roundseal.Config) {
	older, newer := must(keys.New("older", bytes.Repeat([]byte{1}, 32))), must(keys.New("newer", bytes.Repeat([]byte{2}, 32)))
	current, stale = fleet(), fleet()
	current.Keys, stale.Keys, stale.Replay = must(keys.Static(newer, older)), must(keys.Static(older)), current.Replay
	return current, stale
}

func TestAReplicaWithoutTheKeyLogsTheAnswerThatItDrops(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var w wipe
		current, stale := rotated()
		s := r.withPages(stale, approve.Options{}, w.handler())
		link := s.link(r.first)
		s.replica(current, w.handler())
		s.press(link, "decline")
		s.replica(stale, w.handler())
		r.told(r.send(r.first), "did not run", "no longer valid")
		r.logged("is dropped, with any answer", "newest keyring")
	})
}

func TestAReplicaWithoutTheKeyDoesNotSayThatAYesWillNotBeUsed(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var w wipe
		current, stale := rotated()
		s := r.withPages(stale, approve.Options{}, w.handler())
		link, other := s.link(r.first), r.first
		s.press(link, "accept")
		s.replica(current, w.handler())
		other.Arguments = `{"n":2}`
		s.link(other) // which puts the index under the newer key
		s.replica(stale, w.handler())
		r.lacks(s.shows(link, "This server cannot read it"), "will not be used")
		s.replica(current, w.handler())
		r.finishes(r.first, "done 1")
	})
}

func TestAnIndexThatAReplicaWithoutTheKeyOverwritesIsLoggedAndItsPagesSaySo(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		current, stale := rotated()
		var w wipe
		s := r.withPages(current, approve.Options{}, w.handler())
		with := func(arguments string) string {
			request := r.first
			request.Arguments = arguments
			return s.link(request)
		}
		open, declined, approved := with(`{"n":1}`), with(`{"n":2}`), with(`{"n":3}`)
		s.press(declined, "decline")
		s.press(approved, "accept")

		s.replica(stale, w.handler())
		with(`{"n":4}`)
		r.logged("under a key that this replica lacks", "it was replaced")
		s.shows(open, "no longer valid")

		s.replica(current, w.handler())
		for _, link := range []string{open, declined, approved} {
			if page := s.shows(link, "no longer valid"); strings.Contains(page, "<form") || strings.Contains(page, "will not run") {
				r.Error(page)
			}
		}
		if page, err := browse(open, "alice", "decline"); err == nil || !strings.Contains(page, "was not used") || strings.Contains(page, "Answered") {
			r.Errorf("it took an answer: %v\n%s", err, page)
		}
	})
}

func TestAnAnswerOfALaterVersionIsNeverDropped(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var w wipe
		config := fleet()
		link := r.withPages(config, approve.Options{}, w.handler()).link(r.first)
		_, _, _ = must(r.guard(config).Records(record.PageDecision)).Swap(r.Context(), record.Digest("/approve/", path.Base(link)), roundseal.Record{}, []byte(`{"v":2,"value":{}}`), time.Hour)
		w.idle.Store(true)
		for range 2 {
			r.told(r.send(r.first), "did not run", "try again")
		}
		r.logged("a later release")
	})
}

func TestAnIndexOfALaterVersionIsNeverReplaced(t *testing.T) {
	onEach(t, threeKinds, func(r *rig) {
		var w wipe
		config := fleet()
		r.withPages(config, approve.Options{}, w.handler())
		indexes, id := must(r.guard(config).Records(record.PageIndex)), record.Digest("/approve/", record.Digest("", "alice", ""))
		later, _, _ := indexes.Swap(r.Context(), id, roundseal.Record{}, []byte(`{"v":2,"value":{}}`), time.Hour)
		if r.first.Method == "tools/call" {
			r.told(r.send(r.first), "did not run", "try again")
		} else {
			r.fails(r.first)
		}
		if r.logged("a later release"); !bytes.Equal(must(indexes.Get(r.Context(), id)).Version, later.Version) {
			r.Error("it was replaced")
		}
	})
}

func TestAYesBelongsToItsScope(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var act action
		r.options.Scope = "staging <1>"
		s := r.withPages(keeping(), approve.Options{}, act.after(require))
		in := func(scope string) {
			r.options.Scope = scope
			r.listen(r.server(guardOf(r.options.Pages), act.after(require)).HTTP(false))
		}
		link := s.link(r.first)
		s.shows(link, "staging &lt;1&gt;")
		s.press(link, "accept")
		for _, other := range []string{"production", ""} {
			if in(other); s.link(r.first) == link {
				r.Errorf("%q got the link", other)
			}
		}
		r.ran(&act, 0)
		in("staging <1>")
		r.finishes(r.first, "done 1")
		s.link(r.first, "already confirmed")
		r.first.Arguments = `{"n":2}` // which no scope has a page for
		s.press(s.link(r.first), "accept")
		r.finishes(r.first, "done 2")
		for _, other := range []string{"production", ""} {
			in(other)
			r.first.Capabilities = formsOnly
			if got := r.asks(r.first, "confirm"); strings.Contains(got.Body, "already") {
				r.Errorf("%q is told of the yes: %s", other, got.Body)
			}
		}
	})
}

func TestAHangUpDuringTheClaimOrTheAuditLosesNoYes(t *testing.T) {
	for _, moment := range []string{"claim", "audit"} {
		t.Run(moment, func(t *testing.T) {
			onEach(t, kinds[:1], func(r *rig) {
				var act action
				reached, goOn := make(chan struct{}), make(chan struct{})
				pause := func(context.Context) error { close(reached); <-goOn; return nil }
				config, store := hooked(fleet())
				if moment == "audit" {
					config.Audit = func(ctx context.Context, _ roundseal.Decision) error { return pause(ctx) }
				} else {
					store.once("claim", pause)
				}
				r.first.Capabilities, r.options.Gate = `{}`, gate.Destructive
				s := r.newSite(approve.Options{})
				r.seeHangUps(s.replica(config, act.after(context.Context.Err)))
				link := s.link(r.first)
				s.press(link, "accept")
				_, hangUp := r.start(r.first)
				<-reached
				hangUp()
				time.Sleep(200 * time.Millisecond) // until the server has seen that
				close(goOn)
				eventually(r.T, func() bool { return strings.Contains(s.shows(link), "has finished") })
				r.told(r.send(r.first), "did not run", "already ran", "finished on", "UTC")
				r.ran(&act, 1)
				s.link(r.first) // it is told once
			})
		})
	}
}

func TestACallThatComesWhileAnotherRunsWaitsAndIsToldHowThatEnded(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		r.Parallel()
		slow, config := r.slowAction(), keeping()
		config.Policy.TTL = 2 * time.Second
		s := r.withPages(config, approve.Options{}, slow.handler())
		s.press(s.link(r.first), "accept")
		first, _ := r.start(r.first)
		<-slow.running
		r.told(r.send(r.first), "did not run", "still running")
		second, _ := r.start(r.first) // after the request has expired
		time.Sleep(300 * time.Millisecond)
		slow.finish()
		r.wantIn(first().Text(), "done 1")
		r.told(second(), "did not run", "already ran", `The result of that earlier call was: "done 1"`)
		r.ran(&slow.action, 1)
		r.neverLogged("unknown")
	})
}

func TestOneFailureOfAuditDoesNotLoseAPagesNo(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var down atomic.Bool
		config := fleet()
		config.Audit = func(ctx context.Context, d roundseal.Decision) error {
			if down.Load() {
				return errors.New("the table is full")
			}
			return r.seen.audit(ctx, d)
		}
		s := r.withPages(config, approve.Options{}, new(action).after(require))
		for i, next := range []func(link string){
			func(link string) { s.shows(link, "Declined") },
			func(string) {},
		} {
			link := s.link(r.first)
			down.Store(true)
			s.press(link, "decline")
			down.Store(false)
			if next(link); len(r.seen.decisions) != 1 {
				r.Errorf("audit has %q", r.seen.verdicts())
			}
			r.told(r.send(r.first), "declined")
			if len(r.seen.decisions) != i+1 || r.seen.count(roundseal.VerdictDeclined) != i+1 {
				r.Errorf("audit has %q, counted %d times", r.seen.verdicts(), r.seen.count(roundseal.VerdictDeclined))
			}
		}
	})
}

func TestAFailingNotifyDoesNotWithholdTheCallersOwnLink(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var tries action
		s := r.withPages(fleet(), approve.Options{Notify: func(context.Context, approve.Request) error {
			tries.Add(1)
			return errors.New("chat is down")
		}}, new(action).after(require))
		link := s.link(r.first)
		s.link(atOnce(r.first))
		r.ran(&tries, 2)
		r.logged("cause=notify")
		s.press(link, "accept")
		r.finishes(r.first, "done 1")
	})
}

func TestAnOldClientsUnansweredPromptEndsWithThePage(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		r.version, r.first.Capabilities, r.first.Version = old, urlOnly, old
		s := r.newSite(approve.Options{})
		p := r.connect(signedIn{s.replica(fleet(), new(action).after(require))})
		got := p.exchange(r.first.Body(), func(params json.RawMessage) string {
			s.press(fixture.Convert[asked](params).URL, "accept")
			return silence
		})
		r.wantIn(got.Text(), "done 1")
	})
}

func guardOf(pages *approve.Pages) *roundseal.Guard { return (*approval.Lot)(pages).Guard() }
