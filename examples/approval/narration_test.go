package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/roundseal/roundseal"
)

// After two minutes a page is opened once more. If that fails, its first tab still has a reader.
func TestAPageThatWasShownIsNotGivenUp(t *testing.T) {
	for shown, want := range map[bool]error{false: errNoBrowser, true: nil} {
		ctx, stop := context.WithCancelCause(t.Context())
		w := &watcher{stop: stop}
		w.shown.Store(shown)
		w.observe(ctx, roundseal.Event{Outcome: roundseal.OutcomeFailed, Cause: roundseal.CauseNotify})
		if got := context.Cause(ctx); !errors.Is(got, want) {
			t.Errorf("shown %t: got %v, want %v", shown, got, want)
		}
		stop(nil)
	}
}

func TestAPressThatFailsSaysSoWithoutTheLink(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	refused := press(server.URL+"/secret", "accept")
	server.Close()
	for _, err := range []error{refused, press(server.URL+"/secret", "accept")} {
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Error(err)
		}
	}
}
