//go:build unix

package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/roundseal/roundseal/internal/format/token"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

const (
	retryPause    = 500 * time.Millisecond
	lookupTimeout = time.Second // after which the server stops looking for a call's page, or for an earlier yes
)

// A client is honest and persistent. It sends only what its user answered, and sends
// it again after a broken connection, or a reply that says to come back. It notes
// which faults a flow met for the judge, and never acts on that.
type client struct {
	fleet *fleet
	http  *http.Client

	results     [replicas]atomic.Int64
	lastFailure atomic.Int64 // in Unix nanoseconds
	sealers     sync.Map     // the ids of root keys seen in tokens
}

// sendTo sends one request. It returns false if no reply came.
func (c *client) sendTo(ctx context.Context, replica int, f *flow, r rawclient.Request) (rawclient.Response, bool) {
	store, process := &c.fleet.storePhase, &c.fleet.replicaPhases[replica]
	start, storeBefore, processBefore := time.Now(), store.Load(), process.Load()
	reply, err := rawclient.Send(ctx, c.http, fmt.Sprintf("http://%s/mcp?flow=%d", c.fleet.addrs[replica], f.Flow), r)

	// A lookup can time out on a store that is only busy, which is no failure.
	slow := time.Since(start) >= lookupTimeout
	failed := reply.Error.Code == internalError || !slow && strings.Contains(reply.Text(), saysCannotLookUp)
	// A fault that came and went while a request waited for a reply is not its cause.
	if storeBefore%2 == 1 || store.faulty() || failed && store.faultSince(storeBefore) || err != nil && process.faultSince(processBefore) {
		f.struck.Store(true)
	}
	if slow {
		f.slow.Store(true)
	}
	if failed {
		c.lastFailure.Store(time.Now().UnixNano())
	}
	if failed && !store.faultSince(storeBefore) {
		f.failedInCalm.Store(true)
	}
	if endOf(reply) == endResult {
		c.results[replica].Add(1)
	}
	if id, err := token.KeyID(reply.Result.RequestState); err == nil {
		root, _, _ := strings.Cut(id, "~")
		c.sealers.Store(root, true)
	}
	return reply, err == nil
}

// insist sends f's next request to so many replicas at once, and again to the ones
// after those until there is a reply to act on. It returns none if ctx ends, or if
// it loses the reply to a call that a grant may cover: sent again, that would be a new use.
func (c *client) insist(ctx context.Context, f *flow, copies int) []rawclient.Response {
	for ctx.Err() == nil {
		replies, arrived := make([]rawclient.Response, copies), make([]bool, copies)
		var wg sync.WaitGroup
		for i := range copies {
			replica := f.nextReplica()
			wg.Go(func() { replies[i], arrived[i] = c.sendTo(ctx, replica, f, f.next) })
		}
		wg.Wait()
		var usable []rawclient.Response
		for i, reply := range replies {
			if arrived[i] && !comeBack(reply) {
				usable = append(usable, reply)
			}
		}
		if usable != nil {
			return usable
		}
		if slices.Contains(arrived, true) {
			time.Sleep(retryPause)
		} else if f.Grantable {
			f.end = endLost
			break
		}
	}
	return nil
}

// prepare takes a flow up to its last request. It returns false if the flow ended earlier.
func (c *client) prepare(ctx context.Context, f *flow) bool {
	f.next = f.firstRequest()
	for _, key := range f.Questions {
		for _, reply := range c.insist(ctx, f, 1) {
			if reply.Result.InputRequests[key] == nil {
				f.endWith(reply)
				return false
			}
			f.next = f.next.Retry(reply, f.answer(key))
		}
	}
	return ctx.Err() == nil
}

// finish sends a flow's last request. The replies to a race must be the same, but
// for an "unknown" in a fault.
func (c *client) finish(ctx context.Context, f *flow) {
	replies := c.insist(ctx, f, f.copies())
	f.endWith(replies...)
	for _, reply := range replies {
		if reply.Text() != f.told && (endOf(reply) != endUnknown || !f.struck.Load()) {
			f.end, f.told = endOther, f.told+", but also "+reply.Body
		}
	}
}

// resend sends a spent token again, as a late retry or a replay would.
func (c *client) resend(ctx context.Context, f *flow) {
	for _, reply := range c.insist(ctx, f, 1) {
		if f.resent = reply.Text(); f.resent == "" {
			f.resent = reply.Body
		}
	}
}

func (c *client) keysSeen() (count int) {
	for range c.sealers.Range {
		count++
	}
	return count
}
