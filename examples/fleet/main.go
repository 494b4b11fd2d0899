//go:build unix

// Fleet runs two replicas of package bank with PostgreSQL and a demonstration
// sign-in provider, and plays an assistant whose transfers you approve in your
// browser. Everything listens on loopback, and is removed at the end.
//
//	go -C examples/fleet run .
package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/examples/fleet/bank"
)

func main() {
	slog.SetLogLoggerLevel(slog.LevelWarn) // the provider would log every request
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := run(ctx, os.Stdout, usualTimes); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "fleet:", err)
		os.Exit(1)
	}
	stop()
}

func run(ctx context.Context, out io.Writer, t times) error {
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) }
	s := &stage{times: t, logger: slog.Default()}
	s.tell = func(whom, text string) { say("   Message to the %s: %s", whom, text) }
	defer s.close()
	if err := s.start(ctx); err != nil {
		return err
	}
	say("Two replicas take turns behind %s, and share one PostgreSQL.", s.url)
	say("The sign-in provider is at %s. Its accounts are clerk, trainee, manager and guest.", s.provider.issuer)
	say("The password of each is %q. Ctrl-C stops everything.", password)
	say("Use a browser other than Safari, which keeps no Secure cookies over http.")
	say("Everyone's inbox is at %s", s.replicas[0].Inbox())
	say("Be the clerk in one window, and the manager in a private one.")
	go s.remind(ctx, time.Minute)

	// Any scene may end with a yes, a no, a withdrawal or no answer, and the next one follows.
	var before int64    // the euros of the last scene
	var decision string // and how it ended
	for i, scene := range []struct {
		euros     int64
		who, hint string
	}{
		{40, "The clerk confirms that alone.", "As clerk, open the link and approve."},
		{250000, "That needs a second person.", "As manager, open the inbox, tick the request, and decline it with a comment."},
		{250000, "It is the same request again.", "As clerk, open the link and withdraw it."},
		{25000, "That is the right amount.", "As manager, approve it in the inbox."},
	} {
		say("\n%d. The clerk's assistant wants to send %d euros. %s", i+1, scene.euros, scene.who)
		if scene.euros == before && strings.HasPrefix(decision, string(roundseal.VerdictDeclined)) {
			scene.hint = "The manager's inbox says that it was declined. " + scene.hint
		}
		before = scene.euros
		start := time.Now()
		result, err := s.callUntilAnswered(ctx, bank.Transfer{To: "account 4711", Euros: scene.euros}, func(link string) {
			say("   The assistant shows the link %s\n   %s", link, scene.hint)
		})
		if err != nil {
			return err
		}
		say("   The assistant is told: %s", strings.ReplaceAll(result, "\n", "\n   "))
		if decision, err = s.decisionSince(ctx, start); err != nil {
			return fmt.Errorf("reading the audit table: %w", err)
		}
		say("   The audit table has: %s.", decision)
	}
	say("\nThat was all. Reload a page to see how it ended, or press Ctrl-C to stop.")
	<-ctx.Done()
	return nil
}

// remind stands for a scheduled job.
func (s *stage) remind(ctx context.Context, every time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
		}
		if err := s.replicas[0].Remind(ctx); err != nil && ctx.Err() == nil {
			s.logger.WarnContext(ctx, "the approvers were not reminded", "error", err)
		}
	}
}

// callUntilAnswered needs no pause, because the server holds each call for a while.
func (s *stage) callUntilAnswered(ctx context.Context, transfer bank.Transfer, show func(link string)) (string, error) {
	for shown, first := "", true; ; first = false {
		got, err := s.call(ctx, "clerk", transfer)
		if err == nil && got.link == "" && first {
			continue // the server repeats the last no once, in case its reply was lost
		}
		if err != nil || got.link == "" {
			return got.text, err
		}
		if got.link != shown {
			shown = got.link
			show(shown)
		}
	}
}
