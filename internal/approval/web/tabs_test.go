package web

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
)

func TestACallOpensAtMostOneTabAndNoneWithinTwoMinutesOfTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var opened atomic.Int32
		tabs := &tabs{opener: func(context.Context, string) error { opened.Add(1); return nil }}
		call := func(waits time.Duration, want int32) {
			t.Helper()
			ctx, leave := context.WithCancel(t.Context())
			err := tabs.show(ctx, &approval.Request{Link: "link"}, "address")
			time.Sleep(waits)
			if leave(); err != nil || opened.Load() != want {
				t.Errorf("%d tabs, want %d: %v", opened.Load(), want, err)
			}
		}
		call(time.Hour, 1)
		call(time.Second, 2)
		call(time.Minute, 2)
		call(time.Hour, 3) // it comes early, and is still waiting when the page is due
	})
}

func TestClosingEndsTheWaitForAnOpener(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tabs := &tabs{opener: func(ctx context.Context, _ string) error { <-ctx.Done(); return ctx.Err() }}
		time.AfterFunc(time.Second, tabs.close)
		began := time.Now()
		if err := tabs.show(t.Context(), &approval.Request{Link: "link"}, "address"); !errors.Is(err, errClosed) || time.Since(began) != time.Second {
			t.Errorf("%v after %v", err, time.Since(began))
		}
	})
}
