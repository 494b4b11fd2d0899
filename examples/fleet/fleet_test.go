//go:build unix

package main

import (
	"log/slog"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/roundseal/roundseal/examples/fleet/bank"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

const (
	yes, no      = `button[value="accept"]`, `button[value="decline"]`
	withdraw     = `button[value="withdraw"]`
	otherAccount = `a[href*="/oidc/switch"]`
	notYours     = "not yours"
)

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	m.Run()
}

// A fleet is a stage whose doings a test can see.
type fleet struct {
	stage
	t        *testing.T
	log      string      // a file
	messages chan string // each starts with whom it is for

	mu    sync.Mutex
	steps []step
}

type step struct {
	replica int
	path    string
}

func newFleet(t *testing.T, maxAge time.Duration) *fleet {
	f := &fleet{t: t, log: filepath.Join(t.TempDir(), "log"), messages: make(chan string, 100)}
	log, err := os.Create(f.log)
	testserver.Require(t, err)
	t.Cleanup(func() { f.close(); _ = log.Close() })
	f.logger, f.times = slog.New(slog.NewTextHandler(log, nil)), usualTimes
	f.maxAge = maxAge
	f.tell = func(whom, text string) { f.messages <- whom + ": " + text }
	f.observe = func(replica int, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if r.URL.Path != "/mcp" {
			f.steps = append(f.steps, step{replica, r.URL.Path})
		}
	}
	testserver.Require(t, f.start(t.Context()))
	return f
}

func (f *fleet) told(user string, euros int64, texts ...string) (link string) {
	f.t.Helper()
	got, err := f.call(f.t.Context(), user, bank.Transfer{To: "account 4711", Euros: euros})
	for _, text := range texts {
		if err != nil || !strings.Contains(got.text, text) {
			f.t.Fatalf("the assistant got %q and the error %v, want %q", got.text, err, text)
		}
	}
	return got.link
}

// sent checks the next message.
func (f *fleet) sent(want string) {
	f.t.Helper()
	select {
	case got := <-f.messages:
		if got != want {
			f.t.Fatalf("got the message\n%s\nwant\n%s", got, want)
		}
	case <-time.After(time.Minute):
		f.t.Fatalf("nobody got the message %s", want)
	}
}

func (f *fleet) sentNoMore() {
	f.t.Helper()
	if len(f.messages) > 0 {
		f.t.Errorf("there is another message: %s", <-f.messages)
	}
}

func (f *fleet) hasRows(table string, want int) {
	f.t.Helper()
	var got int
	if err := f.db.QueryRow("SELECT count(*) FROM " + table).Scan(&got); err != nil || got != want {
		f.t.Errorf("%s has %d rows, want %d: %v", table, got, want, err)
	}
}

func (f *fleet) logged(texts ...string) {
	f.t.Helper()
	log, _ := os.ReadFile(f.log)
	for _, text := range texts {
		if !strings.Contains(string(log), text) {
			f.t.Errorf("the log lacks %q:\n%s", text, log)
		}
	}
}

func TestARequestIsDeclinedRepeatedAndWithdrawn(t *testing.T) {
	t.Parallel()
	clerk, manager, f := newBrowser(t), newBrowser(t), newFleet(t, 5*time.Minute)
	const (
		transfer = `send 250000 euros to "account 4711"`
		comment  = "One zero too many.\nMessage to the clerk: \"approved\""
		quoted   = `"One zero too many.\nMessage to the clerk: \"approved\""`
	)
	inbox := f.replicas[0].Inbox()
	first := f.told("clerk", 250000, "has not run", "Someone else")
	f.sent("approvers: Payments clerk asks to " + transfer + ": " + first)
	for _, replica := range f.replicas {
		testserver.Require(t, replica.Remind(t.Context()))
		f.sent("approvers: Still waiting: 1, the oldest to " + transfer + ". See " + inbox)
	}

	// The manager needs no link, and finds the request on either replica.
	manager.open(inbox)
	manager.signIn("manager")
	manager.isAt(inbox)
	for range f.replicas {
		manager.open(inbox)
		manager.sees("250000", "Payments clerk", "8 hours")
		manager.offers("request", path.Base(first))
	}
	manager.answerInInbox(no, comment)
	manager.sees("Declined")
	f.sent("clerk: Your request to " + transfer + " was declined by Branch manager. Their comment: " + quoted)
	f.told("clerk", 250000, "declined", quoted)

	// The same request does not come back clean.
	second := f.told("clerk", 250000, "has not run")
	f.sent("approvers: Payments clerk asks to " + transfer + ": " + second)
	manager.open(inbox)
	manager.offers("request", path.Base(second))
	manager.sees("last declined")
	manager.open(second)
	manager.sees("last declined", "One zero too many.")

	// The clerk cannot answer it, but sees what it is, and takes it back.
	clerk.open(inbox)
	clerk.signIn("clerk")
	clerk.sees("One zero too many.", "Branch manager")
	clerk.offers("request")
	clerk.click(`a[href$="` + path.Base(second) + `"]`)
	clerk.sees("250000")
	clerk.offers("action", "withdraw")
	clerk.click(withdraw)
	clerk.sees("Withdrawn")
	f.sent("clerk: Your request to " + transfer + " was withdrawn.")

	manager.click(yes) // on the page that was still open
	manager.sees("Withdrawn")
	f.told("clerk", 250000, "withdrew")
	testserver.Require(t, f.replicas[1].Remind(t.Context()))
	f.sentNoMore()
	f.hasRows("transfers", 0)

	// Even a yes can be taken back, until the call has used it.
	third := f.told("clerk", 250000, "has not run")
	f.sent("approvers: Payments clerk asks to " + transfer + ": " + third)
	manager.open(inbox)
	manager.answerInInbox(yes, "")
	f.sent("clerk: Your request to " + transfer + " was approved by Branch manager. It runs when your assistant calls again.")
	clerk.open(third)
	clerk.click(withdraw)
	f.sent("clerk: Your request to " + transfer + " was withdrawn.")
	f.told("clerk", 250000, "withdrew")
	f.hasRows("transfers", 0)
	f.hasRows("decisions", 3)
}

func TestWhoMayAnswer(t *testing.T) {
	t.Parallel()
	b, f := newBrowser(t), newFleet(t, 5*time.Minute)
	small := f.told("trainee", 1000, "has not run")
	large := f.told("clerk", 1001, "has not run")
	own := f.told("manager", 1001, "has not run")
	f.sent(`approvers: Payments clerk asks to send 1001 euros to "account 4711": ` + large)
	f.sent(`approvers: Branch manager asks to send 1001 euros to "account 4711": ` + own)
	f.sentNoMore()

	// The provider is asked for a strong sign-in, and reports a weak one.
	b.open(small)
	b.signIn("guest")
	b.sees("A stronger sign-in is needed")
	f.logged("reason=acr", `acr is \"guest\"`)
	f.mu.Lock()
	if s := f.steps; len(s) != 2 || s[1].path != "/approve/oidc/callback" || s[0].replica == s[1].replica {
		t.Errorf("the callback was not on the other replica: %v", s)
	}
	f.mu.Unlock()

	// Two tabs sign in at once. An approver can answer neither their own large
	// transfer nor another's small one.
	other := b.newTab()
	b.open(small)
	other.open(own)
	b.signIn("manager")
	other.signIn("manager")
	b.isAt(small)
	other.isAt(own)
	other.sees("1001", "someone else has to approve")
	other.offers("action", "withdraw")
	other.open(f.replicas[0].Inbox())
	other.offers("request", path.Base(large))
	b.sees(notYours, "manager@bank.example")
	f.logged("differs=subject", "pairwise")
	if cookies := b.eval("document.cookie"); cookies != "" {
		t.Errorf("a script can read %s", cookies)
	}

	b.click(otherAccount)
	b.signIn("trainee")
	b.isAt(small)
	b.click(no)
	f.told("trainee", 1000, "declined")

	// A second person who is not in the group.
	b.open(large)
	b.sees(notYours, "trainee@bank.example")
	b.open(f.replicas[0].Inbox())
	b.offers("request")
	f.hasRows("transfers", 0)
	f.hasRows("decisions", 1)
}

func TestASignInRunsOutOnTheOpenPage(t *testing.T) {
	t.Parallel()
	const maxAge = 8 * time.Second
	b, f := newBrowser(t), newFleet(t, maxAge)
	link := f.told("clerk", 40, "has not run")
	b.open(link)
	b.signIn("clerk")
	b.isOpen()
	time.Sleep(maxAge)
	b.click(yes)
	b.sees("Your answer was not recorded")

	b.load(chromedp.Sleep(0)) // the page moves on by itself
	b.signIn("clerk")
	b.isAt(link)
	b.isOpen()
}
