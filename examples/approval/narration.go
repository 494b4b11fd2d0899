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

func (n *narrator) narrate(ctx context.Context, printLink bool) error {
	n.say("A bank has 1000 euros and two ordinary tools, balance and transfer.")
	n.say("Its client cannot ask the user anything, and now calls transfer.\n")
	if !printLink {
		n.say("The call waits, and a page opens in your browser. Answer it there.")
		if err := n.play(ctx, nil); !errors.Is(err, errNoBrowser) {
			return err
		}
		n.say("No browser opened, so the client calls again.\n")
	}
	// A real server must not print the link, since its client reads what it prints.
	return n.play(ctx, &approve.LocalOptions{Open: func(url string) error {
		n.say("The call waits. Open this link, and answer it there:\n\n    %s", url)
		return nil
	}})
}

// play starts a bank, and calls it until the transfer is approved or declined.
func (n *narrator) play(ctx context.Context, options *approve.LocalOptions) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	server := (&bank{euros: 1000}).server()
	pages, err := protect(server, roundseal.Config{
		Audience: "Example Bank",
		Logger:   slog.New(slog.DiscardHandler),
		Audit: func(_ context.Context, d roundseal.Decision) error {
			n.say("\nYou %s it on the page.", d.Verdict)
			n.say("   audit:    verdict=%s on_page=%t tool=%s arguments=%s", d.Verdict, d.OnPage, d.Call.Target, d.Call.Arguments)
			return nil
		},
		Observe: func(_ context.Context, event roundseal.Event) {
			if event.Cause == roundseal.CauseNotify {
				stop(errNoBrowser)
			} else if event.Outcome == roundseal.OutcomeFailed {
				stop(fmt.Errorf("the call failed, with the cause %q", event.Cause))
			}
		},
	}, options)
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
		text := result.Content[0].(*mcp.TextContent).Text
		n.say("   %-9s %s", tool+":", text)
		return text, nil
	}

	for {
		text, err := call("transfer", payment{Euros: 250, To: "DE89 3704 0044 0532 0130 00"})
		if err != nil {
			return err
		}
		if !strings.Contains(text, "the same call again") { // as a model would read it
			break
		}
		n.say("The client calls again, as it was told. If you see no page, run this with -print.")
	}
	n.say("\nThe balance tool is read-only, so it runs without a question.")
	_, err = call("balance", nil)
	return err
}
