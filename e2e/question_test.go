package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/gate"
)

// A plan is the state of the world, which a rule previews.
type plan struct {
	destroys atomic.Int32
	by       approve.By
}

func (p *plan) require(ctx context.Context) error {
	preview := approve.Preview{Title: "The plan", Text: fmt.Sprint(p.destroys.Load(), " to destroy")}
	return approve.Question{Key: "apply", Message: "Apply it?", Previews: []approve.Preview{preview}, By: p.by}.Require(ctx)
}

func everyone(context.Context, approve.Request, roundseal.Principal) (bool, error) { return true, nil }

func (r *rig) audited() roundseal.Config {
	config := keeping()
	config.Audit = r.seen.audit
	return config
}

func TestAYesToAPreviewThatHasChangedDoesNotCount(t *testing.T) {
	for _, scope := range []string{"", "production"} {
		onEach(t, withRelay(kinds[:1]), func(r *rig) {
			var act action
			var world plan
			r.options.Scope, r.options.Gate = scope, func(ctx context.Context, _ gate.Call) error { return world.require(ctx) }
			s := r.withPages(r.audited(), approve.Options{}, act.after(nothing))
			r.first.Capabilities = formsOnly // and yet only a page is asked
			first := s.link(r.first)
			r.lacks(s.shows(first, "The plan", "0 to destroy"), "has changed")
			s.press(first, "accept")

			world.destroys.Store(14)
			var told, second string
			if s.local {
				second = s.link(r.first)
			} else {
				told = r.told(r.send(r.first), "has changed since it was approved")
				second = linkPattern.FindString(told)
			}
			r.lacks(told+r.log.String(), "to destroy")
			r.lacks(s.shows(second, "14 to destroy", "has changed since it was approved"), "last try")
			if r.ran(&act, 0); r.seen.verdicts() != "" {
				r.Error(r.seen.decisions)
			}

			s.press(second, "accept")
			if r.finishes(r.first, "done 1"); r.seen.verdicts() != "apply=approved" {
				r.Error(r.seen.decisions)
			}
			s.shows(second, "has finished")
			r.lacks(s.shows(first, ">0 to destroy", "has changed since", `href="`+must(url.Parse(second)).Path), "has finished")
		})
	}
}

func TestTheThirdChangeInARowEndsTheCall(t *testing.T) {
	onEach(t, threeKinds, func(r *rig) {
		var act action
		var world plan
		s := r.withPages(r.audited(), approve.Options{}, act.after(func(ctx context.Context) error {
			world.destroys.Add(1)
			return world.require(ctx)
		}))
		var link string
		for try := range 3 {
			link = s.link(r.first)
			if last := strings.Contains(s.shows(link), "the last try"); last != (try == 2) {
				r.Errorf("try %d is called the last: %t", try+1, last)
			}
			s.press(link, "accept")
		}
		r.lacks(r.told(r.send(r.first), "changed after each of three", "do not try again"), "http")
		s.shows(link, "has changed since", "The call ended")
		r.ran(&act, 0)
		r.logged(`question \"apply\" changed`, "do not keep them in ask.Memo")
		s.link(r.first) // a call that is started anew begins at the first try
	})
}

func TestAYesIsBoundToAllOfAQuestion(t *testing.T) {
	shown := approve.Question{Key: "k", Message: "m", Previews: []approve.Preview{{Title: "ab", Text: "c"}}}
	for name, edit := range map[string]func(*approve.Question){
		"message":  func(q *approve.Question) { q.Message = "n" },
		"title":    func(q *approve.Question) { q.Previews = []approve.Preview{{Title: "x", Text: "c"}} },
		"boundary": func(q *approve.Question) { q.Previews = []approve.Preview{{Title: "a", Text: "bc"}} },
		"one more": func(q *approve.Question) { q.Previews = []approve.Preview{{Title: "ab", Text: "c"}, {}} },
		"none":     func(q *approve.Question) { q.Previews = nil },
		"by":       func(q *approve.Question) { q.By = approve.ByCaller },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "gosdk", "tool")
			var now atomic.Pointer[approve.Question]
			now.Store(&shown)
			s := r.withPages(fleet(), approve.Options{}, new(action).after(func(ctx context.Context) error { return now.Load().Require(ctx) }))
			s.press(s.link(r.first), "accept")
			edited := shown
			edit(&edited)
			now.Store(&edited)
			s.link(r.first, "has changed")
		})
	}
}

func TestAPreviewIsCheckedAgainAfterALaterQuestion(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var act action
		var world plan
		r.options.Gate = func(ctx context.Context, _ gate.Call) error { return world.require(ctx) }
		s := r.withPages(r.audited(), approve.Options{}, act.after(require))
		first := s.link(r.first)
		s.press(first, "accept")
		s.press(s.link(r.first), "accept")
		world.destroys.Store(14)
		s.press(s.link(r.first, "has changed"), "accept")
		r.lacks(s.shows(first, "has changed since", "part of it may have happened"), "not used")
		r.ran(&act, 0)
		s.press(s.link(r.first), "accept")
		r.finishes(r.first, "done 1")
		s.link(r.first) // as a new call
	})
}

func TestANoToAQuestionHoldsIfItIsNotAskedAgain(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var act action
		var world plan
		s := r.withPages(r.audited(), approve.Options{}, act.after(func(ctx context.Context) error {
			if world.destroys.Load() > 0 {
				return world.require(ctx)
			}
			return nil
		}))
		world.destroys.Store(1)
		link := s.link(r.first)
		other := r.first
		other.Arguments = `{"amount":2}`
		s.link(other)
		s.press(link, "decline")
		world.destroys.Store(0)
		r.told(r.send(r.first), "declined on the approval page")
		r.ran(&act, 0)
	})
}

func TestAQuestionDoesNotHideANoToTheSameCall(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		var act action
		s := r.withPages(fleet(), approve.Options{}, act.after(func(ctx context.Context) error {
			if err := require(ctx); err != nil {
				return err
			}
			return new(plan).require(ctx)
		}))
		able := r.first
		able.Capabilities = formsOnly
		held := able.Retry(r.asks(able, "confirm"), giveConfirm)
		s.press(s.link(r.first), "decline")
		r.told(r.send(held), "already on a page")
		r.told(r.send(r.first), "declined on the approval page")
		r.ran(&act, 0)
	})
}

func TestTheCallerIsNoSecondPersonUnderAnotherSpellingOfTheIssuer(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	r.first.Capabilities = `{}`
	s := r.newSite(approve.Options{Allow: everyone})
	s.opts.SignIn = func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error) {
		return &roundseal.Principal{Issuer: "https://id.example", Subject: "alice"}, nil
	}
	s.replica(fleet(), new(action).after((&plan{by: approve.BySecondPerson}).require))
	if _, err := browse(s.link(r.first), "", "accept"); err == nil {
		r.Error("she approved her own call")
	}
	r.logged("differs=issuer")
}

func TestByDecidesWhoAnswers(t *testing.T) {
	for _, c := range []struct {
		by, told approve.By
		allows   string // whom Allow accepts, if there is one
		may      string
	}{
		{approve.ByAllow, approve.ByCaller, "", "alice"},
		{approve.ByAllow, approve.ByAllow, "bob", "bob"},
		{approve.ByAllow, approve.ByAllow, "alice", "alice"},
		{approve.ByCaller, approve.ByCaller, "bob", "alice"},
		{approve.BySecondPerson, approve.BySecondPerson, "alice bob", "bob"},
	} {
		r := newRig(t, "gosdk", "tool")
		var told atomic.Int32
		opts := approve.Options{Notify: func(_ context.Context, request approve.Request) error {
			told.Store(int32(request.By))
			return nil
		}}
		if c.allows != "" {
			opts.Allow = func(_ context.Context, request approve.Request, person roundseal.Principal) (bool, error) {
				if request.By == approve.ByCaller {
					t.Error("Allow was asked about the caller's own question")
				}
				return strings.Contains(c.allows, person.Subject), nil
			}
		}
		s := r.withPages(r.audited(), opts, new(action).after((&plan{by: c.by}).require))
		link := s.link(r.first)
		for _, person := range []string{"alice", "bob", "carol"} {
			for _, button := range []string{"", "accept"} {
				if person == c.may {
					continue
				}
				if page, err := browse(link, person, button); (err == nil) != (person == "alice" && button == "") || strings.Contains(page, "to destroy") {
					t.Errorf("%+v: %s got %v", c, person, err)
				}
			}
		}
		must(browse(link, c.may, "accept"))
		if r.finishes(r.first, "done 1"); r.seen.decisions[0].Approver.Subject != c.may || approve.By(told.Load()) != c.told {
			t.Errorf("%+v: Notify got %d, and Audit %+v", c, told.Load(), r.seen.decisions)
		}
	}
}

func TestASecondPersonNeedsAllow(t *testing.T) {
	var act action
	handler := act.after((&plan{by: approve.BySecondPerson}).require)
	onEach(t, kinds[:1], func(r *rig) {
		r.withPages(fleet(), approve.Options{}, handler)
		r.fails(r.first, "set Options.Allow")
		r.listen(r.withLocalPages(fleet(), handler, func(string) error { r.Error("a page opened"); return nil }).HTTP(false))
		r.fails(r.first, "approve.New")

		// One replica lacks what the other has.
		config := fleet()
		s := r.withPages(config, approve.Options{Allow: everyone}, handler)
		link := s.link(r.first)
		s.opts.Allow = nil
		s.replica(config, handler)
		for _, person := range []string{"alice", "bob"} {
			if _, err := browse(link, person, "accept"); err == nil {
				r.Errorf("%s approved", person)
			}
		}
		r.logged("give all replicas the same options")
		r.ran(&act, 0)
	})
}

func TestAQuestionThatNoPageCanTakeSaysWhy(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	r.serve(fleet(), new(action).after(new(plan).require))
	r.fails(r.first, "Options.Pages")
	r.withPages(fleet(), approve.Options{}, new(action).after((&plan{by: 7}).require))
	r.wantIn(r.send(r.first).Body, "unknown By")
	r.withPages(fleet(), approve.Options{}, new(action).after(approve.Question{Key: "k", Previews: []approve.Preview{{Text: strings.Repeat("x", 1<<20)}}}.Require))
	r.told(r.send(r.first), "over the 1 MiB")
}

func TestALargePreviewIsDroppedOnceItIsUsed(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	large := approve.Question{Key: "k", Message: "Apply?", By: approve.BySecondPerson, Previews: []approve.Preview{{Text: strings.Repeat("destroy\n", 5000)}}}
	s := r.withPages(fleet(), approve.Options{Allow: everyone}, new(action).after(large.Require))
	link := s.link(r.first)
	r.wantIn(must(browse(link, "bob", "accept")), "destroy")
	r.finishes(r.first, "done 1")
	page := must(browse(link, "bob", ""))
	r.wantIn(page, "has finished", "Apply?", "Too large to keep")
	r.lacks(page+s.shows(link, "has finished"), "destroy")
}

func TestTheLogTellsAMemoFromAPreview(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	var runs atomic.Int32
	r.serve(roundseal.Config{Policy: roundseal.Policy{MaxRounds: 1}}, new(action).after(func(ctx context.Context) error {
		return ask.Require(ctx, "confirm", fmt.Sprint(runs.Add(1), " to destroy?"))
	}))
	r.fails(r.confirmed(), "a value that the action then uses", "a preview of approve.Question")
}

// In question.json, a call of "op" waits for a second person to approve a plan that
// has changed since its first yes. A call of "other" has a form with a draft.
func TestAFrozenQuestionAndDraftOpen(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		config, _ := frozenStore(r, "question.json")
		var sample struct{ First, Second, Form string }
		if err := json.Unmarshal([]byte(frozen("question.json")), &sample); err != nil {
			r.Fatal(err)
		}
		world := &plan{by: approve.BySecondPerson}
		world.destroys.Store(14)
		s := r.withPages(config, approve.Options{Allow: everyone}, new(action).after(world.require))
		page := func(link string) string { return s.opts.BaseURL + "/" + link }
		r.wantIn(must(browse(page(sample.First), "bob", "")), "has changed since", sample.Second)
		r.wantIn(must(browse(page(sample.Second), "bob", "")), "14 to destroy", "has changed since", "Applies a plan.", "recursive")
		if _, err := browse(page(sample.Second), "alice", "accept"); err == nil {
			r.Error("the caller approved")
		}
		must(browse(page(sample.Second), "bob", "accept"))
		r.finishes(r.first, "done 1")
		s.shows(page(sample.Form)+"?draft", `value="   "`)
	})
}
