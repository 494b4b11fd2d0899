package e2e

import (
	"context"
	"slices"
	"strings"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gate"
)

// This file has what lets a test of the SDKs run on the relay too.

const relay = "relay"

// withRelay adds the same kinds on the relay. There the caller is anonymous, pages are
// local, and only the gate can use package ask.
func withRelay(kinds []string) []string {
	all := slices.Clone(kinds)
	for _, kind := range kinds {
		all = append(all, relay+"/"+kind)
	}
	return all
}

// withRelayTools is for a test with askFirst, since only tools meet the gate.
func withRelayTools(kinds []string) []string {
	return slices.DeleteFunc(withRelay(kinds), func(kind string) bool {
		kind, onRelay := strings.CutPrefix(kind, relay+"/")
		return onRelay && kind != "tool" && kind != "typed"
	})
}

func newServer(sdk string, options fixture.Options, guard *roundseal.Guard, handlers map[string]fixture.Handler) fixture.Server {
	if sdk == relay {
		return options.Relay(guard, handlers)
	}
	return must(options.New(sdk, guard, handlers))
}

// askFirst returns a handler that runs then once asking returns nil. On the relay, it
// leaves the asking to the next server's gate.
func (r *rig) askFirst(asking func(context.Context) error, then fixture.Handler) fixture.Handler {
	if r.sdk == relay {
		r.options.Gate = func(ctx context.Context, _ gate.Call) error { return asking(ctx) }
		return then
	}
	return func(ctx context.Context, in input) (output, error) {
		if err := asking(ctx); err != nil {
			return output{}, err
		}
		return then(ctx, in)
	}
}

// styles returns those of these handlers that the rig's server can have.
func (r *rig) styles(withAsk, byHand fixture.Handler) []fixture.Handler {
	if r.sdk == relay {
		return []fixture.Handler{byHand}
	}
	return []fixture.Handler{withAsk, byHand}
}

// leaveAtPage makes a call that waits at a local page, leaves it there, and returns the
// link. As with a public page, the next identical call then gets the answer.
func (r *rig) leaveAtPage(call func() (response string), leave func()) string {
	r.Helper()
	ended, left := make(chan struct{}), make(chan string)
	go func() {
		defer close(left)
		select {
		case link := <-r.opened:
			leave()
			left <- link
		case <-ended:
		}
	}()
	response := call()
	close(ended)
	link := <-left
	if link == "" {
		r.Fatalf("want a page, got %s\n%s", response, r.log)
	}
	eventually(r.T, func() bool { return goroutinesIn("relay.(*relay).startCall") == 0 })
	return link
}
