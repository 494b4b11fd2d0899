package web

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
)

// reopenAfter is when a call opens its page again, as the tab may have been closed.
const reopenAfter = 2 * time.Minute

// An Opener shows a local page. Its context ends when the page is fetched, and
// whatever it returns after that does not count.
type Opener func(ctx context.Context, address string) error

// tabs are the pages that this process has opened lately. They are not in the store,
// because a tab dies with the process that serves it.
type tabs struct {
	opener Opener

	mu     sync.Mutex
	byLink map[string]*tab
}

// A tab is one try at opening a page.
type tab struct {
	opening context.Context // ends when the page is fetched
	fetched context.CancelFunc

	ended chan struct{} // the opener has
	err   error
	told  bool // a call has had err, so that the next tries again
}

// show opens the request's page if that is due. It returns when the page is fetched,
// the opener has ended, or ctx has. A failure that comes later is the next call's.
func (t *tabs) show(ctx context.Context, request *approval.Request, address string) error {
	tab := t.open(context.WithoutCancel(ctx), request, address)
	select {
	case <-tab.opening.Done():
	case <-tab.ended:
	case <-ctx.Done():
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if tab.err == nil || tab.opening.Err() != nil {
		return nil
	}
	tab.told = true
	return tab.err
}

func (t *tabs) open(ctx context.Context, request *approval.Request, address string) *tab {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last := t.byLink[request.Link]; last != nil && (!last.told || last.opening.Err() != nil) {
		return last
	}
	if t.byLink == nil {
		t.byLink = map[string]*tab{}
	}
	link, fresh := request.Link, &tab{ended: make(chan struct{})}
	fresh.opening, fresh.fetched = context.WithCancel(context.Background())
	t.byLink[link] = fresh
	time.AfterFunc(reopenAfter, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.byLink[link] == fresh {
			fresh.fetched() // no fetch would reach a call that still waits for one
			delete(t.byLink, link)
		}
	})
	go func() {
		defer close(fresh.ended)
		if err := recovered(func() error { return t.opener(fresh.opening, address) }); err != nil && fresh.opening.Err() == nil {
			err = request.Unannounced(ctx, fmt.Errorf("no browser opened: %w", err))
			t.mu.Lock()
			defer t.mu.Unlock()
			fresh.err = err
		}
	}()
	return fresh
}

func (t *tabs) noteFetch(link string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if tab := t.byLink[link]; tab != nil {
		tab.fetched()
	}
}

// giveUp ends every opener's wait.
func (t *tabs) giveUp() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, tab := range t.byLink {
		tab.fetched()
	}
}
