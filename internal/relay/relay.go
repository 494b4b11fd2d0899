// Package relay stands between a client and a stdio server in any language. It is a
// [serve.Exchange] over raw JSON-RPC, and has no policy of its own.
//
// One goroutine reads each side, and passes on what it reads byte for byte (route.go).
// A request that can pause gets a goroutine of its own, in [serve.Serve] (call.go).
// The reader then stands still until that call has passed the line on, or has begun to
// wait. So lines keep their order, and a side that does not read slows the other.
package relay

import (
	"context"
	"io"
	"log/slog"
	"sync"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/report"
	"github.com/roundseal/roundseal/internal/serve"
)

// Options configure [Run].
type Options struct {
	Setup *serve.Setup

	// Named, if set, is told once what the server calls itself.
	Named func(name string)

	// Listed, if set, is told the names in each whole list of the server's tools.
	Listed func(tools []string)
}

// Run relays until the server's output ends. It closes server, which must close only
// its input and allow a second Close, as soon as either side has ended. It may leave a
// read of client pending.
func Run(ctx context.Context, client io.ReadWriter, server io.ReadWriteCloser, options Options) {
	r := &relay{Options: options, open: map[key]*request{}, owed: map[key]int{}}
	var end context.CancelFunc
	r.session, end = context.WithCancel(ctx)
	r.attended, r.clientLeft = context.WithCancel(r.session)
	hangUp := func() {
		r.clientLeft()
		_ = server.Close() // its exit says how that went
	}
	r.client, r.server = newPeer(r.session, client, hangUp), newPeer(r.session, server, hangUp)
	r.tools = catalog{server: r.server, listed: options.Listed}
	go func() {
		r.readClient(client)
		r.clientLeft()
		r.tools.awaitLookups()
		hangUp()
	}()
	readServer(server, r.fromServer)

	r.mu.Lock()
	end()
	r.mu.Unlock()
	hangUp()
	r.calls.finish()
}

type relay struct {
	Options
	client, server *peer
	tools          catalog
	calls          crew

	session    context.Context // ends with the server's output
	attended   context.Context // ends with the client's too
	clientLeft context.CancelFunc

	named bool // only for the server's reader

	mu        sync.Mutex
	open      map[key]*request // the client's requests that have no response yet
	owed      map[key]int      // how many responses the server may still send to requests that are no longer open
	handshake introduction     // of an old client
}

// A request is one of the client's.
type request struct {
	call     *exchange
	answered func(result object) // if set, it learns from the response
}

// warn logs a constant message.
func (r *relay) warn(message string, attrs ...slog.Attr) {
	report.Log(r.session, r.Setup.Guard, slog.LevelWarn, roundseal.Call{}, message, attrs...)
}
