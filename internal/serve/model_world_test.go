package serve_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/serve"
	"github.com/roundseal/roundseal/internal/testkit/faulty"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

// This file has the server of a story: two replicas, and the tool.

const baseURL = "https://bank.example/approve"

// The operations that can fail beside the store's.
const opAudit, opAct = "audit", "act"

var (
	alice       = roundseal.Principal{Issuer: "https://id.example", Subject: "alice"}
	linkPattern = regexp.MustCompile(baseURL + `/(\w+)`)
	flowPattern = regexp.MustCompile(`flow (\d+), question (\d)`)
)

// A world is the actors, and what has really happened to them.
type world struct {
	*faulty.Run
	story
	faulty.Pair[*replica]
	observer *approval.Lot // with no faults; it only tells which question a link leads to

	mu       sync.Mutex
	idle     bool // the handler no longer asks
	failNext bool // the next action is done, and reports an error
	flows    []*flow
	asked    []*question // in the order in which the client got them
	requests []*request
	keyed    *flow // the last that got an idempotency key
	unknowns int   // the log lines that operators alert on
	heard    []string
}

type replica struct {
	*faulty.Replica
	setup serve.Setup
	pages *approve.Pages
}

func newWorld(run *faulty.Run, s story) *world {
	w, shared := &world{Run: run, story: s}, keys.Ephemeral()
	open := func(p *replica, store replay.Store) *replica {
		config := roundseal.Config{
			Keys: shared, Replay: store, Audience: "bank", Logger: p.Logger(func() { w.do(w.checkUnknownLine) }),
			Audit: func(ctx context.Context, d roundseal.Decision) error {
				return p.Do(ctx, opAudit, func() { w.audit(d) })
			},
		}
		if s.keep {
			config.Policy.KeepResult = time.Hour
		}
		guard, err := roundseal.NewGuard(config)
		if err == nil {
			p.pages, err = approve.New(guard, approve.Options{BaseURL: baseURL, SignIn: func(http.ResponseWriter, *http.Request) (*roundseal.Principal, error) { return &alice, nil }})
		}
		if err != nil {
			w.Fatal(err)
		}
		p.setup = serve.Setup{Guard: guard, Pages: (*approval.Lot)(p.pages)}
		return p
	}
	w.Pair = faulty.NewPair(run, func(p *faulty.Replica) *replica { return open(&replica{Replica: p}, p) })
	w.observer = open(&replica{Replica: run.Replica()}, run.Store).setup.Pages
	run.OnDeath = w.checkDeathIsLogged
	run.Rival = func(struck *faulty.Replica) { // the last request comes a second time
		w.send(w.newRequest(w.Other(struck), locked(w, func() *question { return last(w.requests).answers })))
	}
	return w
}

func locked[T any](w *world, f func() T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return f()
}

func (w *world) do(f func()) { locked(w, func() any { f(); return nil }) }

func last[T any](list []*T) *T {
	if len(list) == 0 {
		return nil
	}
	return list[len(list)-1]
}

// questionIn returns the question that a message of the handler's belongs to.
func (w *world) questionIn(message string) *question {
	parts := flowPattern.FindStringSubmatch(message)
	f, _ := strconv.Atoi(parts[1])
	q, _ := strconv.Atoi(parts[2])
	return w.flows[f].questions[q]
}

func (w *world) audit(d roundseal.Decision) {
	w.do(func() { w.checkDecision(w.questionIn(d.Message), d.Verdict) })
}

// handle is a destructive tool that asks only while something is in use.
func (x *request) handle(ctx context.Context) (string, error) {
	w := x.w
	if x.on.Dead() {
		return "", faulty.ErrFault
	}
	if ctx.Err() != nil && x.answers == nil && x.Claimed.Load() {
		w.Failf("a page's answer is spent on a handler whose context has already ended")
	}
	id, err := ask.Memo(ctx, "flow", func() (int, error) { return locked(w, func() int { return w.startAnew(x) }), nil })
	if err != nil {
		return "", err
	}
	f := locked(w, func() *flow { x.flow = w.flows[id]; return x.flow })
	for i, q := range f.questions {
		require := ask.Require
		if q.previewed {
			require = func(ctx context.Context, key, message string) error {
				return approve.Question{Key: key, Message: message, Previews: []approve.Preview{{Text: "the plan"}}}.Require(ctx)
			}
		} else if q.onPage {
			require = approve.Require
		}
		if err := require(ctx, "q"+strconv.Itoa(i), fmt.Sprintf("Go on with flow %d, question %d?", id, i)); err != nil {
			if errors.Is(err, ask.ErrPaused) {
				w.do(func() { w.checkRun(x, i) })
			}
			return "", err
		}
	}
	w.do(func() { w.checkRun(x, len(f.questions)); f.runner, f.running, f.passed = x, true, time.Now() })
	err = x.act(ctx, f)
	w.do(func() {
		f.running, f.finished, f.cutShort = false, err == nil && !x.on.Dead(), errors.Is(err, context.Canceled)
		x.hitEarly = x.Hit.Load()
		w.Notef("flow %d returns %v", id, err)
	})
	return fmt.Sprintf("paid in flow %d", id), err
}

func (x *request) act(ctx context.Context, f *flow) error {
	w := x.w
	if len(f.questions) > 0 {
		key, err := ask.IdempotencyKey(ctx)
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		w.do(func() { w.checkKey(f, key) })
	}
	time.Sleep(w.work) // which does not notice a hang-up
	if w.work > 0 {
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	var failed error
	err := x.on.Do(ctx, opAct, func() {
		w.do(func() {
			if f.acted = time.Now(); w.failNext {
				w.failNext, failed = false, errors.New("no reply")
			}
		})
	})
	if err = cmp.Or(err, failed); err != nil {
		return fmt.Errorf("the provider failed: %w", err)
	}
	return nil
}
