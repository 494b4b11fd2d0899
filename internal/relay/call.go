package relay

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/roundseal/roundseal/internal/serve"
)

// lastWord is how long the server has to say how a canceled call ended. Most never do.
const lastWord = 2 * time.Second

// A call is the place of one exchange in the two streams. Only cancelWith is for
// another goroutine than its own.
type call struct {
	*relay
	request *message
	cancel  context.CancelFunc

	// These let what the call holds up go on: a side's reader, or the next call in line for the tool list.
	clientHolds, serverHolds holds

	stopWatching func() bool // set while the client's leaving would cancel the call
	forwarded    bool        // its id has been used at the server

	turn     sync.Mutex  // keeps a cancellation behind its request
	canceled bool        // by the client's own word, which holds even if serve goes on after a hang-up
	atServer atomic.Bool // under its own id, and unanswered
}

type holds []func()

func (h *holds) release() {
	for _, release := range *h {
		release()
	}
	*h = nil
}

// startCall serves a request that can pause. Passed is called when the client's next line may follow.
// It needs r.mu.
func (r *relay) startCall(m *message, passed func()) *exchange {
	x := newExchange(r, m)
	ctx, cancel := context.WithCancel(r.session)
	x.cancel, x.clientHolds, x.forwarded = cancel, holds{passed}, r.owed[m.key] > 0
	r.calls.start(func() {
		defer cancel()
		out, err := serve.Serve(ctx, r.Setup, x.params.text("requestState"), x)
		x.unwatch()
		r.mu.Lock()
		delete(r.open, m.key) // before the client can use the id again
		r.mu.Unlock()
		if line, isServers := x.respond(out, err); isServers || ctx.Err() == nil {
			_ = r.client.write(line)
		}
		x.yield()
	})
	return x
}

func (c *call) yield() {
	c.clientHolds.release()
	c.serverHolds.release()
}

// Waiting lets other lines pass. A client that leaves now cancels the call, while one that
// leaves a call with the server still gets its reply.
func (c *call) Waiting(context.Context) {
	if c.stopWatching == nil {
		c.stopWatching = context.AfterFunc(c.attended, c.cancel)
	}
	c.yield()
}

func (c *call) unwatch() {
	if c.stopWatching != nil {
		c.stopWatching()
		c.stopWatching = nil
	}
}

// cancelWith is for the client's cancellation, which is line.
func (c *call) cancelWith(line []byte) {
	c.turn.Lock()
	defer c.turn.Unlock()
	c.canceled = true
	c.cancel()
	if c.atServer.Load() {
		_ = c.server.write(line)
	}
}

// forward sends the server a request, and returns its response. It has an id of the
// relay's if the client's has been used there.
func (c *call) forward(ctx context.Context, request *message) (*message, error) {
	c.unwatch()
	c.serverHolds.release()
	id, own := c.request.get("id"), c.forwarded
	if own {
		id = c.server.newID()
	}
	pending, err := c.send(ctx, id, request.under(id), own)
	if err != nil {
		return nil, err
	}
	c.yield()
	got, ok := pending.await(ctx)
	if !ok {
		if own {
			c.server.cancel(id)
		}
		patience, stop := context.WithTimeout(context.Background(), lastWord)
		defer stop()
		if got, ok = pending.await(patience); !ok {
			got, ok = pending.abandon()
		}
	}
	if !ok {
		if !own {
			c.mu.Lock()
			c.owed[c.request.key]++
			c.mu.Unlock()
		}
		return nil, context.Canceled
	}
	c.serverHolds = append(c.serverHolds, got.release)
	c.atServer.Store(false)
	return got.message, nil
}

func (c *call) send(ctx context.Context, id json.RawMessage, line []byte, own bool) (sent, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if c.canceled || ctx.Err() != nil {
		return sent{}, serve.ErrNotEntered
	}
	c.forwarded = true
	c.atServer.Store(!own)
	return c.server.send(id, line), nil
}
