package relay

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"strings"
	"sync"
)

// A peer is the client or the server, as one that the relay awaits responses from.
type peer struct {
	sink
	session context.Context
	prefix  string // of the ids that the relay makes for it, which the other side never sees

	waiters sync.Map // of key to chan response
}

// A response holds up its peer's reader until it is released.
type response struct {
	*message
	release func()
}

func newPeer(session context.Context, to io.Writer, broken func()) *peer {
	return &peer{sink: sink{to: to, broken: broken}, session: session, prefix: "roundseal-" + rand.Text()[:16] + "-"}
}

func (p *peer) newID() json.RawMessage { return quote(p.prefix + rand.Text()[:16]) }

// issued reports whether newID made the id, even if nobody waits for it any more.
func (p *peer) issued(id key) bool { return strings.HasPrefix(string(id), `"`+p.prefix) }

// deliver reports whether someone awaited m, and returns when they have released it.
func (p *peer) deliver(m *message) bool {
	waiter, awaited := p.waiters.LoadAndDelete(m.key)
	if awaited {
		released := make(chan struct{})
		waiter.(chan response) <- response{m, func() { close(released) }}
		<-released
	}
	return awaited
}

// A sent request must be awaited.
type sent struct {
	to       *peer
	key      key
	response chan response
}

// send writes a request with this id. A failure ends the session, and so the wait.
func (p *peer) send(id json.RawMessage, line []byte) sent {
	s := sent{p, keyOf(id), make(chan response, 1)}
	p.waiters.Store(s.key, s.response)
	_ = p.write(line)
	return s
}

// await returns the response, or false if the session or ctx ends first.
func (s sent) await(ctx context.Context) (response, bool) {
	select {
	case got := <-s.response:
		return got, true
	case <-ctx.Done():
	case <-s.to.session.Done():
	}
	return response{}, false
}

// abandon ends the wait, but returns a response that is just being delivered.
func (s sent) abandon() (response, bool) {
	if s.to.waiters.CompareAndDelete(s.key, s.response) {
		return response{}, false
	}
	return <-s.response, true
}

// ask sends a request of the relay's own, and cancels it if ctx ends first. Written, if set,
// is called before the wait.
func (p *peer) ask(ctx context.Context, method string, params json.RawMessage, written func()) (response, error) {
	if ctx.Err() != nil {
		return response{}, ctx.Err()
	}
	id := p.newID()
	request := p.send(id, lineOf(id, method, "params", params))
	if written != nil {
		written()
	}
	got, ok := request.await(ctx)
	if !ok {
		got, ok = request.abandon()
	}
	if !ok {
		p.cancel(id)
		return got, cmp.Or(ctx.Err(), context.Canceled)
	}
	return got, nil
}

func (p *peer) cancel(id json.RawMessage) {
	_ = p.write(notification(canceled, object{}.with("requestId", id)))
}
