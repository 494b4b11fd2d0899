package approval_test

import (
	"context"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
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
	faulty.Pair[*replica]
	observer *approval.Lot // whose operations take no time, and never fail

	mu       sync.Mutex
	requests []*request
	clicks   int
	unknowns int // the log lines that operators alert on
	shown    []string
}

// A replica is also its own approval.Site.
type replica struct {
	*faulty.Replica
	w   *world
	lot *approval.Lot
}

func newWorld(run *faulty.Run, s story) *world {
	w, shared := &world{Run: run, story: s}, keys.Ephemeral()
	open := func(faults *faulty.Replica, store replay.Store) *replica {
		p := &replica{Replica: faults, w: w}
		log := p.Logger(func() { w.do(w.checkUnknownLine) })
		guard, err := roundseal.NewGuard(roundseal.Config{Keys: shared, Replay: store, Audience: "bank", Logger: log, Audit: p.audit})
		if err == nil {
			p.lot, err = approval.New(guard, p, false)
		}
		if err != nil {
			w.Fatal(err)
		}
		return p
	}
	w.Pair = faulty.NewPair(run, func(p *faulty.Replica) *replica { return open(p, p) })
	w.observer = open(run.Replica(), run.Store).lot
	return w
}

func (w *world) do(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (*replica) Name() string                             { return "model" }
func (*replica) Admits(*roundseal.Principal) bool         { return true }
func (*replica) Offer(link string) string                 { return link }
func (*replica) Announces() bool                          { return true }
func (*replica) HasAllow() bool                           { return true }
func (*replica) AwaitTab(context.Context, string, func()) {}
func (*replica) Zone() *time.Location                     { return time.UTC }

func (*replica) InInbox(string) bool                { return false }
func (*replica) Whose(string) (list, grants string) { return "", "" }

func (*replica) Answered(context.Context, *approval.Request, *parked.Decision) {}

func (p *replica) Announce(ctx context.Context, place *approval.Place, r *approval.Request) error {
	return place.AnnounceOnce(ctx, r, func(ctx context.Context) error {
		return p.Do(ctx, opAnnounce, func() { p.w.do(func() { p.w.checkAnnounced(p.w.know(r)) }) })
	})
}

func (p *replica) audit(ctx context.Context, d roundseal.Decision) error {
	return p.Do(ctx, opAudit, func() { p.w.do(func() { p.w.checkAudited(d) }) })
}
