package web

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
)

const (
	// lateness is how long past its time a visit is waited for.
	lateness = time.Second

	// redirectTime is all that a reply waits for what is not a browser, and so never reloads.
	redirectTime = 250 * time.Millisecond

	maxLinger  = approval.JustNow + 2*lateness
	lingerPoll = 10 * time.Millisecond
)

// traffic is the requests that local pages are serving, and the visits that they have
// asked for by a redirect or a reload. Clients often end a stdio server right after a
// call's result, some with a signal, and such a visit would end on a connection error.
type traffic struct {
	mu       sync.Mutex
	serving  int
	expected map[string]expectation // by link
	closing  bool
}

// An expectation has the times until which the listener and a call's reply wait for a visit.
type expectation struct{ listener, reply time.Time }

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

// expect notes that whoever sent r is to fetch link's page after this time, and
// reports whether that will still be served.
func (t *traffic) expect(r *http.Request, link string, after time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closing && after > 0 {
		return false
	}
	if t.forgetOverdue(); t.expected == nil {
		t.expected = map[string]expectation{}
	}
	next := expectation{listener: time.Now().Add(after + lateness), reply: time.Now().Add(redirectTime)}
	if isBrowser(r) {
		next.reply = next.listener
	}
	t.expected[link] = next
	return true
}

func (t *traffic) arrived(link string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.expected, link)
}

func (t *traffic) forgetOverdue() {
	maps.DeleteFunc(t.expected, func(_ string, v expectation) bool { return time.Now().After(v.listener) })
}

// awaitTab returns when link's tab has had its last page.
func (t *traffic) awaitTab(ctx context.Context, link string, waiting func()) {
	t.linger(ctx, waiting, func() bool { return time.Now().Before(t.expected[link].reply) })
}

// drain returns when every tab has, and asks for no more reloads.
func (t *traffic) drain() {
	t.linger(context.Background(), func() {}, func() bool {
		t.closing = true
		t.forgetOverdue()
		return len(t.expected) > 0
	})
}

// linger waits while a request is served or a visit is expected, for at most maxLinger.
func (t *traffic) linger(ctx context.Context, waiting func(), expected func() bool) {
	busy := func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return expected() || t.serving > 0
	}
	for giveUp := time.Now().Add(maxLinger); busy() && ctx.Err() == nil && time.Now().Before(giveUp); {
		waiting()
		time.Sleep(lingerPoll)
	}
}
