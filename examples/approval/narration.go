package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
)

var errNoBrowser = errors.New("no browser opened")

// A narrator plays the client, and tells what happens.
type narrator struct {
	mu  sync.Mutex
	out io.Writer
}

func (n *narrator) say(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	_, _ = fmt.Fprintf(n.out, format+"\n", args...)
}

// narrate tries each way until one reaches its person.
func (n *narrator) narrate(ctx context.Context, ways []way) (err error) {
	n.say("A bank has 1000 euros and two ordinary tools, balance and transfer.")
	n.say("Its client cannot ask the user anything, and now calls transfer.\n")
	for _, try := range ways {
		if err = try(ctx); !errors.Is(err, errNoBrowser) {
			break
		}
		n.say("No browser opened, so the client starts over.\n")
	}
	return err
}

// A watcher stops a run that cannot go on.
type watcher struct {
	stop context.CancelCauseFunc

	// shown is set once a call has outlasted the time that a browser has to fetch the page.
	// A person may then be reading it, even if a later try to open it again fails.
	shown atomic.Bool
}

func (w *watcher) observe(_ context.Context, event roundseal.Event) {
	switch {
	case event.Cause == roundseal.CauseNotify:
		if !w.shown.Load() {
			w.stop(errNoBrowser)
		}
	case event.Outcome == roundseal.OutcomeFailed:
		w.stop(fmt.Errorf("the call failed, with the cause %q", event.Cause))
	}
}

// run starts a bank, and calls it until the transfer is approved or declined.
// Its page goes to open or, if that is nil, to the user's browser.
func (n *narrator) run(ctx context.Context, who string, open func(link string) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &watcher{stop: stop}
	server := (&bank{euros: 1000}).server()
	pages, err := protect(server, roundseal.Config{
		Audience: "Example Bank",
		Logger:   slog.New(slog.DiscardHandler),
		Audit: func(_ context.Context, d roundseal.Decision) error {
			n.say("\n%s %s it on the page.", who, d.Verdict)
			n.say("   audit:    verdict=%s on_page=%t tool=%s arguments=%s", d.Verdict, d.OnPage, d.Call.Target, d.Call.Arguments)
			return nil
		},
		Observe: w.observe,
	}, &approve.LocalOptions{Open: open})
	if err != nil {
		return err
	}
	defer func() { _ = pages.Close() }()

	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, serverEnd, nil); err != nil {
		return err
	}
	// With no ElicitationHandler, it declares that it cannot ask.
	client, err := mcp.NewClient(&mcp.Implementation{Name: "assistant", Version: "1"}, nil).Connect(ctx, clientEnd, nil)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	call := func(tool string, arguments any) (string, error) {
		result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return "", err
		}
		return result.Content[0].(*mcp.TextContent).Text, nil
	}

	transfer := payment{Euros: 250, To: "DE89 3704 0044 0532 0130 00"}
	text, err := call("transfer", transfer)
	for err == nil && isUnanswered(text) {
		if !w.shown.Swap(true) {
			n.say("   transfer: %s", text)
			n.say("The client calls again until you answer. If you see no page, run this with -print.")
		}
		time.Sleep(time.Second) // as a call whose opener fails may not wait
		text, err = call("transfer", transfer)
	}
	if err != nil {
		return err
	}
	n.say("   transfer: %s", text)
	if text, err = call("balance", nil); err != nil {
		return err
	}
	n.say("\nThe balance tool is read-only, so it runs without a question.")
	n.say("   balance:  %s", text)
	return nil
}

// isUnanswered reads a result as a model would.
func isUnanswered(result string) bool {
	return strings.Contains(result, "the same call again") || strings.Contains(result, "no browser could be opened")
}
