//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/examples/fleet/bank"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

const (
	yes, no      = `button[value="accept"]`, `button[value="decline"]`
	otherAccount = `a[href*="/oidc/switch"]`
	notYours     = "not yours"
)

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	m.Run()
}

// This does what the command's output says.
func TestTheCommand(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	ctx, stop := context.WithCancel(b.tab)
	output, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := run(ctx, out)
		_ = out.Close()
		ended <- err
	}()
	defer func() {
		stop()
		_ = output.Close()
		if err := <-ended; !t.Failed() {
			testserver.Require(t, err)
		}
	}()
	lines := bufio.NewScanner(output)
	await := func(prefix string) string {
		t.Helper()
		for lines.Scan() {
			t.Log(lines.Text())
			if rest, ok := strings.CutPrefix(strings.TrimSpace(lines.Text()), prefix); ok {
				return rest
			}
		}
		err := <-ended
		ended <- nil
		testserver.Require(t, err)
		t.Fatalf("the output ended without %q", prefix)
		return ""
	}

	small := await("Open ")
	b.open(small)
	b.signIn("clerk")
	b.isAt(small)
	b.sees("Send money", "account 4711", "clerk@bank.example")
	b.click(yes)
	await("The assistant is told: Sent 40 euros")
	await("The audit table has: approved by clerk, for clerk.")

	await("The approvers are notified")
	large := await("Open ")
	b.open(large)
	b.sees(notYours, "clerk@bank.example")
	b.click(otherAccount)
	b.signIn("manager")
	b.isAt(large)
	b.sees("25000", "manager@bank.example")
	b.click(yes)
	await("The assistant is told: Sent 25000 euros")
	await("The audit table has: approved by manager, for clerk.")
	await("That was all")
	b.open(large)
	b.sees("Approved, and the call has finished")
}

// A fleet is a stage whose doings a test can see.
type fleet struct {
	stage
	t        *testing.T
	log      string // a file
	notified chan approve.Request

	mu    sync.Mutex
	steps []step
}

type step struct {
	replica int
	path    string
}

func newFleet(t *testing.T, maxAge time.Duration) *fleet {
	f := &fleet{t: t, log: filepath.Join(t.TempDir(), "log"), notified: make(chan approve.Request, 10)}
	log, err := os.Create(f.log)
	testserver.Require(t, err)
	t.Cleanup(func() { f.close(); _ = log.Close() })
	f.logger, f.maxAge = slog.New(slog.NewTextHandler(log, nil)), maxAge
	f.tellApprovers = func(_ context.Context, request approve.Request) error {
		f.notified <- request
		return nil
	}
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

func (f *fleet) told(user string, euros int64, text string) (link string) {
	f.t.Helper()
	got, err := f.call(f.t.Context(), user, bank.Transfer{To: "account 4711", Euros: euros})
	if err != nil || !strings.Contains(got.text, text) {
		f.t.Fatalf("the assistant got %q and the error %v, want %q", got.text, err, text)
	}
	return got.link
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

func TestWhoMayAnswer(t *testing.T) {
	t.Parallel()
	b, f := newBrowser(t), newFleet(t, 5*time.Minute)
	small := f.told("trainee", 1000, "has not run")
	large := f.told("clerk", 1001, "has not run")
	own := f.told("manager", 1001, "has not run")
	if first := <-f.notified; first.URL != large || time.Until(first.ExpiresAt) < 7*time.Hour || len(f.notified) != 1 {
		t.Errorf("the approvers were told of %+v, and of %d more", first, len(f.notified))
	}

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
	other.sees(notYours, "someone else has to approve")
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
