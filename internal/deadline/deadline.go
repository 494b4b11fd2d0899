// Package deadline makes a context's end hold for a client library that does
// not watch it while it waits on the network.
package deadline

import (
	"context"

	"github.com/roundseal/roundseal/internal/panics"
)

// Enforce returns what call returns, or an error as soon as ctx ends. The call
// then runs on until its own timeout, and its result is dropped.
func Enforce[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
	if err := ctx.Err(); err != nil {
		return none, err
	}
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = panics.Call("the client", call) // on this goroutine no caller could recover it
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
