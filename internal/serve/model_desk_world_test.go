package serve_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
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

// This file has the server of a deskStory: two replicas, and a tool that deletes a branch.

const (
	pageKey  = "delete" // of the question on a page
	grantFor = 5 * time.Minute
)

// A desk is the actors, and what has really happened to them.
type desk struct {
	*faulty.Run
	deskStory
	faulty.Pair[*replica]
	observer *approval.Lot // with no faults; it only reads what is stored

	mu       sync.Mutex
	errands  []*errand
	calls    []*deskCall
	clicks   []*click
	auditIDs map[string]*errand
	heard    []string
}

func newDesk(run *faulty.Run, s deskStory) *desk {
	d, shared := &desk{Run: run, deskStory: s, auditIDs: map[string]*errand{}}, keys.Ephemeral()
	options := approve.Options{
		BaseURL: baseURL, Always: s.asks == "c",
		// The client names the click, so that a stored decision tells whose it is.
		SignIn: func(_ http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
			return &roundseal.Principal{Issuer: alice.Issuer, Subject: alice.Subject, Client: r.Header.Get("Click")}, nil
		},
	}
	if s.asks == "a" {
		options.Allow = func(context.Context, approve.Request, roundseal.Principal) (bool, error) { return true, nil }
	}
	open := func(p *replica, store replay.Store) *replica {
		options.Answered = func(_ context.Context, _ approve.Request, said roundseal.Decision) {
			if !p.Dead() {
				d.checkAnswered(said)
			}
		}
		config := roundseal.Config{
			Keys: shared, Replay: store, Audience: "bank", Logger: p.Logger(d.checkUnknownLine),
			Audit: func(ctx context.Context, said roundseal.Decision) error {
				written := false
				err := p.Do(ctx, opAudit, func() { written = true })
				if said.Key == pageKey && !p.Dead() {
					d.checkAudit(said, written, err)
				}
				return err
			},
		}
		if s.keep {
			config.Policy.KeepResult = time.Hour
		}
		guard, err := roundseal.NewGuard(config)
		if err == nil {
			p.pages, err = approve.New(guard, options)
		}
		if err != nil {
			d.Fatal(err)
		}
		p.setup = serve.Setup{Guard: guard, Pages: (*approval.Lot)(p.pages)}
		return p
	}
	d.Pair = faulty.NewPair(run, func(p *faulty.Replica) *replica { return open(&replica{Replica: p}, p) })
	d.observer = open(&replica{Replica: run.Replica()}, run.Store).setup.Pages
	if s.rival != "" {
		run.Rival = func(struck *faulty.Replica) {
			for word := range strings.FieldsSeq(s.rival) {
				d.step(d.Other(struck), word)
			}
		}
	}
	return d
}

func (d *desk) do(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

func deletion(branch string) roundseal.Call {
	return roundseal.Call{
		Method: serve.CallTool, ProtocolVersion: serve.FirstModernVersion, Target: "delete",
		Arguments: []byte(`{"branch":"` + branch + `"}`), Principal: &alice,
	}
}

// errandIn returns the errand that a message of the handler's belongs to.
func (d *desk) errandIn(message string) *errand {
	id, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(message, "Go on with errand "), "?"))
	return d.errands[id]
}

// A deskCall is one exchange. It has the client of the other stories, and a tool of its own.
type deskCall struct {
	exchange
	d      *desk
	branch string
	found  *errand // whose request it was led to, or nil
	hadYes bool    // that request, when the call began
}

func (c *deskCall) Client(context.Context) serve.Client          { return serve.Client{Declared: serve.Form} }
func (c *deskCall) Call(context.Context) (roundseal.Call, error) { return deletion(c.branch), nil }

func (c *deskCall) Run(ctx context.Context, _ string, _ map[string]json.RawMessage) (reply, error) {
	d := c.d
	if c.on.Dead() {
		return reply{}, faulty.ErrFault
	}
	id, err := ask.Memo(ctx, "errand", func() (int, error) { return d.startAnew(c), nil })
	if err != nil {
		return reply{}, err
	}
	e, message := d.checkEntry(id), fmt.Sprintf("Go on with errand %d?", id)
	for _, kind := range d.asks {
		key := pageKey
		switch kind {
		case 'g':
			err = approve.Question{Key: key, Message: message, By: approve.ByCaller, GrantFor: grantFor}.Require(ctx)
		case 'a':
			err = approve.Require(ctx, key, message)
		case 't':
			key = "also"
			fallthrough
		case 'c':
			err = ask.Confirm(ctx, key, message)
		}
		if err != nil || c.on.Dead() {
			return reply{}, cmp.Or(err, faulty.ErrFault)
		}
		if key == pageKey {
			d.checkPass(c, e)
		}
	}
	key, err := ask.IdempotencyKey(ctx)
	if err != nil {
		return reply{}, err
	}
	d.checkRun(e, key)
	return reply{Result: "deleted"}, nil
}
