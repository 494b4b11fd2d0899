package web

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
)

func TestACallOpensAtMostOneTabAndNoneWithinTwoMinutesOfTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var opened atomic.Int32
		tabs := &tabs{opener: func(context.Context, string) error { opened.Add(1); return nil }}
		call := func(waits time.Duration, want int32) {
			t.Helper()
			ctx, leave := context.WithCancel(t.Context())
			err := tabs.show(ctx, opening{&approval.Request{Link: "link"}, "address", true})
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
		if err := tabs.show(t.Context(), opening{&approval.Request{Link: "link"}, "address", true}); !errors.Is(err, errClosed) || time.Since(began) != time.Second {
			t.Errorf("%v after %v", err, time.Since(began))
		}
	})
}

func TestAFormThatComesBackOpensNoSecondTab(t *testing.T) {
	form, confirmation := parked.Question{Again: kept.Unfit}, parked.Question{Again: kept.Changed, Kind: journal.Approve}
	for name, c := range map[string]struct {
		question             parked.Question
		spares, comes, opens bool
	}{
		"its tab comes":         {form, true, true, false},
		"its tab is gone":       {form, true, false, true},
		"the user's own opener": {form, false, true, true},
		"a new form":            {parked.Question{}, true, true, true},
		"a confirmation":        {confirmation, true, true, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var opened atomic.Bool
			tabs := &tabs{spares: c.spares, opener: func(context.Context, string) error { opened.Store(true); return nil }}
			if c.comes {
				time.AfterFunc(approval.JustNow, func() { tabs.noteFetch("link") })
			}
			err := tabs.show(t.Context(), opening{&approval.Request{Link: "link", Request: parked.Request{Questions: []parked.Question{c.question}}}, "address", true})
			if time.Sleep(time.Hour); err != nil || opened.Load() != c.opens {
				t.Errorf("%s: a tab opened is %t: %v", name, opened.Load(), err)
			}
		})
	}
}

func TestATabSparesOthersForTwoMinutesOrUntilItIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var opened atomic.Int32
		tabs := &tabs{spares: true}
		tabs.opener = func(_ context.Context, link string) error { opened.Add(1); tabs.noteFetch(link); return nil }
		call := func(link string, waits time.Duration, want int32) {
			t.Helper()
			ctx, leave := context.WithCancel(t.Context())
			err := tabs.show(ctx, opening{&approval.Request{Link: link, Request: parked.Request{ExpiresAt: time.Now().Add(time.Hour)}}, link, true})
			time.Sleep(waits)
			if leave(); err != nil || opened.Load() != want {
				t.Errorf("%s: %d tabs, want %d: %v", link, opened.Load(), want, err)
			}
		}
		call("first", time.Minute, 1)
		call("second", time.Second, 1)
		call("third", time.Minute, 2) // it is still waiting when the first is out of view
		call("second", time.Second, 2)
		tabs.noteAnswer("third")
		call("second", time.Second, 3)
	})
}

func TestATabThatNeverComesFailsTheCallsThatItSpared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tabs := &tabs{spares: true, opener: func(ctx context.Context, _ string) error { <-ctx.Done(); return nil }}
		request := func(link string) opening {
			return opening{&approval.Request{Link: link, Request: parked.Request{ExpiresAt: time.Now().Add(time.Hour)}}, link, true}
		}
		coming, _ := tabs.open(t.Context(), request("first"))
		time.AfterFunc(time.Second, func() {
			coming.err = approval.ErrNotFetched
			coming.settle()
		})
		if err := tabs.show(t.Context(), request("second")); !errors.Is(err, approval.ErrNotFetched) {
			t.Error(err)
		}
		tabs.close()
	})
}
