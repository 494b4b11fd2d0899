package approval

import (
	"context"
	"fmt"
	"sync"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/shelf"
)

// MaxWaiting is how many calls one caller may have waiting at pages, in one process.
const MaxWaiting = 4 * maxOpen

// callers keeps one caller's calls from crowding each other, or other callers, out
// of the store. It holds nothing for a caller with no call under way.
type callers struct {
	mu      sync.Mutex
	waiting map[string]int   // by caller
	turns   map[string]*turn // by index or list
}

// A turn lets this process change one index or list for one call at a time. Were they all
// to race, each swap that won would send the others back to read.
type turn struct {
	taken   chan struct{}
	wanted  int
	written *shelf.Record // by the last call that had the turn
}

// Enter counts a call that may wait, until leave. It refuses one past [MaxWaiting].
func (l *Lot) Enter(caller *roundseal.Principal) (leave func(), ok bool) {
	c, id := l.callers, (*parked.Person)(caller).ID()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting[id] >= MaxWaiting {
		return nil, false
	}
	if c.waiting == nil {
		c.waiting = map[string]int{}
	}
	c.waiting[id]++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.waiting[id]--; c.waiting[id] == 0 {
			delete(c.waiting, id)
		}
	}, true
}

// inTurn calls edit once it is this call's turn at the record with this id.
func (c *callers) inTurn(ctx context.Context, id string, edit func(*turn) error) error {
	c.mu.Lock()
	t := c.turns[id]
	if t == nil {
		if c.turns == nil {
			c.turns = map[string]*turn{}
		}
		t = &turn{taken: make(chan struct{}, 1)}
		c.turns[id] = t
	}
	t.wanted++
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if t.wanted--; t.wanted == 0 {
			delete(c.turns, id)
		}
	}()
	select {
	case t.taken <- struct{}{}:
		defer func() { <-t.taken }()
		return edit(t)
	case <-ctx.Done():
		return fmt.Errorf("roundseal: the store is too slow for this many calls of one caller: %w", ctx.Err())
	}
}
