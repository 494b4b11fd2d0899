// Package poll lets any number of calls wait on one record for the cost of one.
package poll

import (
	"context"
	"iter"
	"sync"
	"time"
)

// The pause between reads doubles from the first to the longest, which lets a
// waiting call go on well within half a second of a click.
const firstPause, longestPause = 10 * time.Millisecond, 200 * time.Millisecond

// A Group has one poller for each key that is being waited on. Its zero value is ready.
type Group[T any] struct {
	mu      sync.Mutex
	pollers map[string]*poller[T]
}

type poller[T any] struct {
	waiters int
	stop    context.CancelFunc
	coming  *reading[T]
}

type reading[T any] struct {
	done  chan struct{}
	value T
	err   error
	next  *reading[T]
}

// Readings yields what read returns, again and again, until ctx ends. Those who
// wait on one key share the first one's read and its values, and must not edit those.
func (g *Group[T]) Readings(ctx context.Context, key string, read func(context.Context) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if ctx.Err() != nil {
			return
		}
		coming := g.join(ctx, key, read)
		defer g.leave(key)
		for ; ; coming = coming.next {
			select {
			case <-ctx.Done():
				return
			case <-coming.done:
				if !yield(coming.value, coming.err) {
					return
				}
			}
		}
	}
}

func (g *Group[T]) join(ctx context.Context, key string, read func(context.Context) (T, error)) *reading[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.pollers[key]
	if p == nil {
		if g.pollers == nil {
			g.pollers = map[string]*poller[T]{}
		}
		p = &poller[T]{coming: &reading[T]{done: make(chan struct{})}}
		ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
		g.pollers[key] = p
		go g.poll(ctx, p, read)
	}
	p.waiters++
	return p.coming
}

func (g *Group[T]) leave(key string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.pollers[key]
	if p.waiters--; p.waiters == 0 {
		p.stop()
		delete(g.pollers, key)
	}
}

func (g *Group[T]) poll(ctx context.Context, p *poller[T], read func(context.Context) (T, error)) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		// Whoever joins from now on gets the next reading, and so never one from before they came.
		g.mu.Lock()
		current := p.coming
		current.next = &reading[T]{done: make(chan struct{})}
		p.coming = current.next
		g.mu.Unlock()
		current.value, current.err = read(ctx)
		close(current.done)
	}
}
