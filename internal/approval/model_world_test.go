package approval_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

// This file has the server of a story: two replicas, each with its site, audit log and log.

// The operations that can fail beside the store's.
const opAudit, opAnnounce = "audit", "announce"

// A world is two replicas, and what has really happened on them.
type world struct {
	*faulty.Run
	story
	replicas [2]*replica
	observer *approval.Lot // whose operations take no time, and never fail

	mu       sync.Mutex
	requests []*request
	clicks   int
	unknowns int // the log lines that operators alert on
	shown    []string
}

// A replica is also its own approval.Site and slog.Handler.
type replica struct {
	*faulty.Replica
	slog.Handler
	w   *world
	lot *approval.Lot
}

func newWorld(run *faulty.Run, s story) *world {
	w, shared := &world{Run: run, story: s}, keys.Ephemeral()
	open := func(faults *faulty.Replica, store replay.Store) *replica {
		p := &replica{Replica: faults, Handler: slog.DiscardHandler, w: w}
		guard, err := roundseal.NewGuard(roundseal.Config{Keys: shared, Replay: store, Audience: "bank", Logger: slog.New(p), Audit: p.audit})
		if err == nil {
			p.lot, err = approval.New(guard, p, false)
		}
		if err != nil {
			w.Fatal(err)
		}
		return p
	}
	for i := range w.replicas {
		store := run.Replica()
		w.replicas[i] = open(store, store)
	}
	w.observer = open(run.Replica(), run.Store).lot
	return w
}

func (w *world) do(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) other(p *faulty.Replica) *replica {
	if w.replicas[0].Replica == p {
		return w.replicas[1]
	}
	return w.replicas[0]
}

// pick is the load balancer.
func (w *world) pick() *replica {
	p := w.replicas[w.Rand.IntN(2)]
	if p.Dead() {
		return w.other(p.Replica)
	}
	return p
}

func (*replica) Name() string                           { return "model" }
func (*replica) Admits(*roundseal.Principal) bool       { return true }
func (*replica) Offer(link string) string               { return link }
func (*replica) Announces() bool                        { return true }
func (*replica) NeedsAnnouncing(*approval.Request) bool { return true }
func (*replica) Zone() *time.Location                   { return time.UTC }

func (p *replica) Announce(ctx context.Context, r *approval.Request) (time.Duration, error) {
	return 0, p.Do(ctx, opAnnounce, func() { p.w.do(func() { p.w.checkAnnounced(p.w.know(r)) }) })
}

func (p *replica) audit(ctx context.Context, d roundseal.Decision) error {
	return p.Do(ctx, opAudit, func() { p.w.do(func() { p.w.checkAudited(d) }) })
}

func (*replica) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (p *replica) Handle(_ context.Context, line slog.Record) error {
	if !p.Dead() && strings.Contains(line.Message, "its outcome is unknown") {
		p.w.do(p.w.checkUnknownLine)
	}
	return nil
}
