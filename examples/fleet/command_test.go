//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

const (
	showsInbox = "Everyone's inbox is at "
	showsLink  = "The assistant shows the link "
	theEnd     = "That was all"
)

// A command is the example at work, and what a test has read of its output.
type command struct {
	*testing.T
	lines   *bufio.Scanner
	printed string
}

func startCommand(t *testing.T, given times) *command {
	ctx, stop := context.WithTimeout(t.Context(), 8*time.Minute)
	output, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := run(ctx, out, given)
		_ = out.CloseWithError(err)
		ended <- err
	}()
	t.Cleanup(func() {
		stop()
		_ = output.Close()
		if err := <-ended; err != nil && !t.Failed() && !t.Skipped() {
			t.Error(err)
		}
	})
	return &command{T: t, lines: bufio.NewScanner(output)}
}

// await returns the rest of the next line that starts with prefix.
func (c *command) await(prefix string) string {
	c.Helper()
	for c.lines.Scan() {
		line := c.lines.Text()
		c.Log(line)
		c.printed += line + "\n"
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			return rest
		}
		if strings.HasPrefix(line, theEnd) {
			c.Fatalf("the last scene ended without %q", prefix)
		}
	}
	testserver.Require(c, c.lines.Err())
	c.Fatalf("the output ended without %q", prefix)
	return ""
}

func (c *command) sceneEnds(told, audited string) {
	c.Helper()
	if !strings.Contains(c.await("The assistant is told: "), told) || c.await("The audit table has: ") != audited {
		c.Fatalf("want the assistant to be told %q, and the audit table to have %q", told, audited)
	}
}

func (c *command) said(text string, want bool) {
	c.Helper()
	if strings.Contains(c.printed, text) != want {
		c.Errorf("the output has %q: %t, want %t", text, !want, want)
	}
}

const recallsTheNo = "inbox says that it was declined"

// This does what the command's output says.
func TestTheCommand(t *testing.T) {
	t.Parallel()
	clerk, manager, c := newBrowser(t), newBrowser(t), startCommand(t, usualTimes)
	inbox := c.await(showsInbox)
	small := c.await(showsLink)
	clerk.open(small)
	clerk.signIn("clerk")
	clerk.isAt(small)
	clerk.sees("Send money", "account 4711", "clerk@bank.example")
	clerk.click(yes)
	c.sceneEnds("Sent 40 euros", "approved by clerk, for clerk.")

	c.await(showsLink)
	manager.open(inbox)
	manager.signIn("manager")
	manager.answerInInbox(no, "See http://bank.example/limits")
	c.sceneEnds("declined", "declined by manager, for clerk.")

	clerk.open(c.await(showsLink))
	clerk.click(withdraw)
	c.sceneEnds("withdrew", "canceled by clerk, for clerk.")

	large := c.await(showsLink)
	manager.open(inbox)
	manager.answerInInbox(yes, "")
	c.sceneEnds("Sent 25000 euros", "approved by manager, for clerk.")
	c.await(theEnd)
	manager.open(large)
	manager.sees("Approved, and the call has finished")

	c.said(`Message to the clerk: Your request to send 250000 euros to "account 4711" was declined`, true)
	c.said(recallsTheNo, true)
}

func TestTheCommandGoesOnAfterTheOtherAnswers(t *testing.T) {
	t.Parallel()
	clerk, manager, c := newBrowser(t), newBrowser(t), startCommand(t, usualTimes)
	clerk.open(c.await(showsLink))
	clerk.signIn("clerk")
	clerk.click(no)
	c.sceneEnds("declined", "declined by clerk, for clerk.")

	manager.open(c.await(showsLink))
	manager.signIn("manager")
	manager.click(yes)
	c.sceneEnds("Sent 250000 euros", "approved by manager, for clerk.")

	manager.open(c.await(showsLink))
	manager.click(no)
	c.sceneEnds("declined", "declined by manager, for clerk.")

	clerk.open(c.await(showsLink))
	clerk.click(withdraw)
	c.sceneEnds("withdrew", "canceled by clerk, for clerk.")
	c.await(theEnd)
	c.said(recallsTheNo, false)
}

const noDecision = "nothing on this request."

func TestTheCommandGoesOnAfterEachLinkExpires(t *testing.T) {
	t.Parallel()
	c := startCommand(t, times{usualTimes.maxAge, 2 * time.Second, 2 * time.Second})
	for range 4 {
		c.await(showsLink)
		c.sceneEnds("expired", noDecision)
	}
	c.await(theEnd)
	c.said(recallsTheNo, false)
}

func TestAnExpiredLinkIsNotGivenAnEarlierDecision(t *testing.T) {
	t.Parallel()
	clerk, c := newBrowser(t), startCommand(t, times{usualTimes.maxAge, usualTimes.caller, 2 * time.Second})
	clerk.open(c.await(showsLink))
	clerk.signIn("clerk")
	clerk.click(yes)
	c.sceneEnds("Sent 40 euros", "approved by clerk, for clerk.")
	for range 3 {
		c.sceneEnds("expired", noDecision)
	}
	c.await(theEnd)
}
