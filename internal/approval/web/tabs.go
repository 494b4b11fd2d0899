package web

import (
	"context"
	"errors"
	"fmt"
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
	closed bool
}

// A tab is one try at opening a page.
type tab struct {
	opening context.Context // ends once the fields below say how that went
	settle  context.CancelFunc
	stale   chan struct{} // closed after reopenAfter

	err  error // why it has not opened; a fetch clears that
	told bool  // a call has had err, so that the next tries again
}

// show opens the request's page if that is due, or else once it is, unless ctx has
// ended by then. It returns when the page is fetched, the opener has ended, or ctx
// has. A failure that comes later is the next call's.
func (t *tabs) show(ctx context.Context, request *approval.Request, address string) error {
	tab, fresh := t.open(ctx, request, address)
	if !fresh {
		go func() {
			select {
			case <-tab.stale:
				t.open(ctx, request, address)
			case <-ctx.Done():
			}
		}()
	}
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

func (t *tabs) open(ctx context.Context, request *approval.Request, address string) (_ *tab, fresh bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	link := request.Link
	if last := t.byLink[link]; last != nil && !last.told {
		return last, false
	}
	if t.byLink == nil {
		t.byLink = map[string]*tab{}
	}
	ctx = context.WithoutCancel(ctx)
	own := &tab{stale: make(chan struct{})}
	own.opening, own.settle = context.WithCancel(ctx)
	if t.closed {
		own.settle()
		return own, true
	}
	t.byLink[link] = own
	go t.runOpener(ctx, own, request, address)
	time.AfterFunc(reopenAfter, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if own.settle(); t.byLink[link] == own {
			delete(t.byLink, link)
		}
		close(own.stale)
	})
	return own, true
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
	if tab := t.byLink[link]; tab != nil {
		tab.err, tab.told = nil, false
		tab.settle()
	}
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
