package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
)

// reopenAfter is when a later call opens its page again, as the tab may have been closed.
const reopenAfter = 2 * time.Minute

var errClosed = errors.New("the pages are closed")

// An Opener shows a local page. Its context ends when the page is fetched, and
// whatever it returns after that does not count.
type Opener func(ctx context.Context, address string) error

// tabs are the pages that this process has opened lately. They are not in the store,
// because a tab dies with the process that serves it.
type tabs struct {
	opener Opener
	spares bool // as Local.SparesTabs

	mu     sync.Mutex
	byLink map[string]*tab
	pages  map[string]*page // by link, if tabs are spared
	closed bool
}

// An opening is a request that is to be shown.
type opening struct {
	*approval.Request
	address string
	listed  bool // the inbox has it
}

// A tab is one try at opening a page.
type tab struct {
	opening context.Context // ends once the fields below say how that went
	settle  context.CancelFunc
	stale   time.Time // when the page is opened again

	err  error // why it has not opened; a fetch clears that
	told bool  // a call has had err, so that the next tries again
}

// A page is what is known of a request that has been shown, until that expires.
type page struct {
	expires  time.Time
	inView   time.Time // until then, a tab is taken to be waiting for its answer
	answered bool
	spared   bool // it was left to another's tab
}

// show opens the request's page if that is due, or else once it is, unless ctx has
// ended by then. It returns when the tab that leads to the page is fetched, its opener
// has ended, or ctx has. A failure that comes later is the next call's.
func (t *tabs) show(ctx context.Context, o opening) error {
	tab, due := t.open(ctx, o)
	go func() {
		for !due.IsZero() {
			select {
			case <-time.After(time.Until(due)):
				_, due = t.open(ctx, o)
			case <-ctx.Done():
				return
			}
		}
	}()
	select {
	case <-tab.opening.Done():
	case <-ctx.Done():
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return errClosed
	}
	tab.told = tab.err != nil
	return tab.err
}

// open returns the tab that leads to the page and, unless that is a new one, when to look again.
func (t *tabs) open(ctx context.Context, o opening) (_ *tab, due time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if t.byLink == nil {
		t.byLink, t.pages = map[string]*tab{}, map[string]*page{}
	}
	maps.DeleteFunc(t.byLink, func(_ string, tab *tab) bool { return !now.Before(tab.stale) })
	maps.DeleteFunc(t.pages, func(_ string, p *page) bool { return !now.Before(p.expires) })
	if last := t.byLink[o.Link]; last != nil && !last.told {
		return last, last.stale
	}
	if t.spares {
		own := cmp.Or(t.pages[o.Link], &page{expires: o.ExpiresAt})
		other := t.leadingToInbox(now)
		t.pages[o.Link], own.spared = own, other != nil && o.listed
		if own.spared {
			return other, other.stale
		}
	}
	ctx = context.WithoutCancel(ctx)
	own := &tab{stale: now.Add(reopenAfter)}
	own.opening, own.settle = context.WithDeadline(ctx, own.stale)
	if t.closed {
		own.settle()
	} else {
		t.byLink[o.Link] = own
		go t.runOpener(ctx, own, o.Request, o.address)
	}
	return own, time.Time{}
}

// leadingToInbox returns a tab that was fetched lately and is unanswered, or else one
// that is on its way, or nil.
func (t *tabs) leadingToInbox(now time.Time) *tab {
	for _, p := range t.pages {
		if !p.answered && now.Before(p.inView) {
			fetched := &tab{stale: p.inView}
			fetched.opening, fetched.settle = context.WithCancel(context.Background())
			fetched.settle()
			return fetched
		}
	}
	for _, tab := range t.byLink {
		if tab.opening.Err() == nil {
			return tab
		}
	}
	return nil
}

func (t *tabs) runOpener(ctx context.Context, tab *tab, request *approval.Request, address string) {
	defer tab.settle()
	if t.spares && replacesItsPage(request) { // whose tab, if that is still there, comes with its next reload
		select {
		case <-tab.opening.Done():
			return
		case <-time.After(approval.JustNow + lateness):
		}
	}
	err := recovered(func() error { return t.opener(tab.opening, address) })
	if err == nil || tab.opening.Err() != nil {
		return
	}
	err = request.Unannounced(ctx, fmt.Errorf("no browser opened: %w", err))
	t.mu.Lock()
	defer t.mu.Unlock()
	if tab.opening.Err() == nil {
		tab.err = err
	}
}

func (t *tabs) noteFetch(link string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.pages[link]; p != nil {
		p.inView = time.Now().Add(min(reopenAfter, time.Until(p.expires)))
	}
	if tab := t.byLink[link]; tab != nil {
		tab.err, tab.told = nil, false
		tab.settle()
	}
}

func (t *tabs) noteAnswer(link string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.pages[link]; p != nil {
		p.answered = true
	}
}

// knows reports whether link is an unexpired one that the sparing opener was to show.
func (t *tabs) knows(link string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pages[link] != nil && time.Now().Before(t.pages[link].expires)
}

func (t *tabs) isSpared(link string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pages[link] != nil && t.pages[link].spared
}

// close fails the calls that wait for an opener, and opens no more.
func (t *tabs) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	for _, tab := range t.byLink {
		tab.settle()
	}
}
