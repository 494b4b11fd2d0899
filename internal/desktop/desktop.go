// Package desktop opens an address in the user's browser, from a server that a
// client has started: with the protocol on its standard streams, and often with
// next to no environment.
package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
)

// grace is how long a page has to be fetched after its opener has failed, before the next is tried.
const grace = 5 * time.Second

// Open tries to show address until ctx ends, which the caller sees to when the page
// is fetched. An exit code proves nothing: xdg-open succeeds with nothing shown, and
// WSL's opener fails with the page open. So Open never succeeds by itself.
func Open(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, approval.FetchPatience)
	defer cancel()
	display := findDisplay(ctx)
	commands, err := openers(address, display.exists)
	if errors.Is(err, approval.ErrNoDisplay) {
		return err
	}
	started := false
	for _, words := range commands {
		// Its streams are the null device. Ours are the protocol and the client's log,
		// and a pipe would break under the browser when we exit.
		opener := exec.Command(words[0], words[1:]...)
		opener.Env = append(os.Environ(), display.variables...)
		failure := opener.Start()
		if failure == nil {
			started, failure = true, await(ctx, opener)
		}
		if err = errors.Join(err, failure); failure == nil || ctx.Err() != nil {
			break
		}
	}
	if started {
		<-ctx.Done()
		err = errors.Join(approval.ErrNotFetched, err)
	}
	if started && !display.exists { // which is the likelier cause, whatever BROWSER says
		return errors.Join(err, approval.ErrNoDisplay)
	}
	return fmt.Errorf("%w (to choose a browser, set BROWSER to its command in the env of the client's entry for this server)", err)
}

// await returns nil if the opener succeeds, or is the browser itself and outlasts ctx.
func await(ctx context.Context, opener *exec.Cmd) error {
	exited := make(chan error, 1)
	go func() { exited <- opener.Wait() }()
	select {
	case <-ctx.Done():
		return nil
	case err := <-exited:
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(grace):
		}
		return fmt.Errorf("%s: %w", opener.Args[0], err)
	}
}
