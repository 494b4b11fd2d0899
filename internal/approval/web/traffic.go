package web

import (
	"maps"
	"sync"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
)

const (
	// lateness is how long past its time a browser is waited for.
	lateness = time.Second

	maxDrain  = approval.JustNow + 2*lateness
	drainPoll = 10 * time.Millisecond
)

// traffic is the requests that local pages are serving, and those that they have
// told a browser to make. A stdio server often ends right after a call's result,
// and a redirect or a reload would then end on a connection error.
type traffic struct {
	mu       sync.Mutex
	serving  int
	expected map[string]time.Time // by link, until when
	draining bool
}

// serve counts a request until done.
func (t *traffic) serve() (done func()) {
	count := func(change int) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.serving += change
	}
	count(1)
	return func() { count(-1) }
}

// expect notes that link's page will be fetched after this time, and reports whether
// it will still be served then.
func (t *traffic) expect(link string, after time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.draining && after > 0 {
		return false
	}
	if t.forgetOverdue(); t.expected == nil {
		t.expected = map[string]time.Time{}
	}
	t.expected[link] = time.Now().Add(after + lateness)
	return true
}

func (t *traffic) arrived(link string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.expected, link)
}

func (t *traffic) forgetOverdue() {
	maps.DeleteFunc(t.expected, func(_ string, until time.Time) bool { return time.Now().After(until) })
}

// drain returns when no browser is served or expected, or after maxDrain.
func (t *traffic) drain() {
	busy := func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.draining = true
		t.forgetOverdue()
		return t.serving > 0 || len(t.expected) > 0
	}
	for giveUp := time.Now().Add(maxDrain); busy() && time.Now().Before(giveUp); {
		time.Sleep(drainPoll)
	}
}
