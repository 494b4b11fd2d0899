// Package deadline makes a context's end hold for a client library that does
// not watch it while it waits on the network.
package deadline

import (
	"context"
	"fmt"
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
		defer func() {
			// On this goroutine no caller could recover it.
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the client panicked: %v", cause)
			}
			done <- err
		}()
		value, err = call()
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
