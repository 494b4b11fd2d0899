package e2e

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
)

// This file has pages that lead to the next one.

// submit posts a form as alice. It returns the page that it ends on, and that page's link.
func submit(link, values string) (page, at string) {
	request := must(http.NewRequest(http.MethodPost, link, strings.NewReader("action=accept&"+values)))
	request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Signed-In-As": {"alice"}}
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // it is closed below
	defer func() { _ = response.Body.Close() }()
	return string(must(io.ReadAll(response.Body))), response.Request.URL.String()
}

// submitAndStay also reloads, as a tab does if the waiting call is slow.
func submitAndStay(link, values string) (page, at string) {
	for page, at = submit(link, values); strings.Contains(page, "outcome waiting"); page, at = submit(link, values) {
		time.Sleep(50 * time.Millisecond)
	}
	return page, at
}

func germanAccount(ctx context.Context) error {
	_, err := ask.Form[account](ctx, "account", "Which account?", ask.Validate(func(a account) error {
		if !strings.HasPrefix(a.IBAN, "DE") {
			return errors.New("only German accounts")
		}
		return nil
	}))
	return err
}

func TestAFormThatFailsItsCheckComesBackInTheSameTab(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		r.first.Capabilities = `{}`
		opened := make(chan string, 9)
		r.listen(r.withLocalPages(fleet(), new(action).after(func(ctx context.Context) error {
			if err := germanAccount(ctx); err != nil {
				return err
			}
			return require(ctx)
		}), func(link string) error { opened <- link; return nil }).HTTP(false))
		result, _ := r.start(r.first)

		first := <-opened
		page, link := submitAndStay(first, "iban=FR14")
		r.wantIn(page, "<form", `value="FR14"`, "only German accounts")
		r.lacks(page, "last try", "Answered")
		page, link = submitAndStay(link, "iban=FR15")
		r.wantIn(page, `value="FR15"`, "only German accounts. This is the last try")

		// The next question is a link away, and a double click does not reach it.
		for range 2 {
			page, at := submitAndStay(link, "iban=DE89")
			if r.wantIn(page, "another question", "Open the next question"); at != link {
				r.Fatalf("the tab went on to %s", at)
			}
		}
		<-opened
		<-opened
		next := <-opened
		r.wantIn(must(browse(link, "", "")), `href="/`+path.Base(next))
		must(browse(next, "", "accept"))
		r.wantIn(result().Text(), "done 1")
		r.lacks(must(browse(first, "", "")), "FR14") // the first link leads to the answer that counted
	})
}

func TestAFormThatNoCallHasCheckedSaysSo(t *testing.T) {
	onEach(t, kinds[:1], func(r *rig) {
		s := r.withPages(fleet(), approve.Options{}, new(action).after(germanAccount))
		link := s.link(r.first)
		for try := range 3 {
			page, _ := submit(link, "iban=FR14")
			r.wantIn(page, "has not been checked yet")
			r.lacks(page, `outcome good`)
			if try < 2 {
				told := r.told(r.send(r.first), "did not fit")
				r.lacks(told, "German", "FR14")
				s.shows(link, "<form", "only German accounts")
				link = linkPattern.FindString(told)
			}
		}
		r.told(r.send(r.first), "3 answers in a row")
		s.shows(link, "did not fit", "The call ended")
	})
}

func TestAPageWithAConfirmationIsNeverSentTo(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	var runs atomic.Int32
	s := r.withPages(fleet(), approve.Options{}, new(action).after(func(ctx context.Context) error {
		err := germanAccount(ctx)
		if runs.Add(1) > 1 {
			return errors.Join(err, require(ctx))
		}
		return err
	}))
	first := s.link(r.first)
	submit(first, "iban=FR14")
	second := s.link(r.first)
	r.lacks(s.shows(first, "did not fit", path.Base(second)), "<form")
}

func TestAnApproverGetsNoLinkToTheCallersOwnQuestion(t *testing.T) {
	r := newRig(t, "gosdk", "tool")
	onlyBob := func(_ context.Context, _ approve.Request, person roundseal.Principal) (bool, error) {
		return person.Subject == "bob", nil
	}
	s := r.withPages(fleet(), approve.Options{Allow: onlyBob}, new(action).after(func(ctx context.Context) error {
		if err := requireOnAPage(ctx); err != nil {
			return err
		}
		return germanAccount(ctx)
	}))
	first := s.link(r.first)
	must(browse(first, "bob", "accept"))
	next := path.Base(s.link(r.first))
	r.lacks(must(browse(first, "bob", "")), next)
	s.shows(first, next)
}

func TestAVisitThatWasNotDoneComesBack(t *testing.T) {
	t.Parallel() // a visit is polled for 25 s
	r := newRig(t, "gosdk", "tool")
	var done atomic.Bool
	s := r.withPages(fleet(), approve.Options{}, new(action).after(func(ctx context.Context) error {
		return ask.Visit(ctx, "pay", "Pay first.", "https://pay.example/1", func(context.Context) (bool, error) { return done.Load(), nil })
	}))
	link := s.link(r.first)
	r.wantIn(must(browse(link, "alice", "accept")), "not been checked yet")
	told, _ := r.start(r.first)
	for strings.Contains(s.shows(link), "not been checked yet") {
		time.Sleep(50 * time.Millisecond)
	}
	r.lacks(s.shows(link, "being checked"), "now running")
	again := linkPattern.FindString(r.told(told(), "was not finished"))
	s.shows(link, "<form", "could not find that this was done")
	done.Store(true)
	s.press(again, "accept")
	r.finishes(r.first, "done 1")
}
