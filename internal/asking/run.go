// Package asking is one run of a handler. Package serve starts a [Run] before the
// handler, package ask works on it, and serve turns what it noted into a pause.
package asking

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// Package ask exports these.
var (
	ErrPaused   = errors.New("ask: the call is paused for the user's answer")
	ErrDeclined = errors.New("the user declined")
	ErrCanceled = errors.New("the user canceled")
)

var errAfterReturn = errors.New("ask: called after the handler returned: wait for your goroutines")

// A Run is one run of a handler. It is safe for concurrent use.
type Run struct {
	*origin
	moving bool     // see Moving
	unseen []string // see Unseen

	mu       sync.Mutex
	entries  []*entry
	byKey    map[string]*entry
	used     map[string]bool            // false for a key that may be used again after Restart
	answers  map[string]json.RawMessage // that the handler sees for itself
	toPage   []string                   // keys that the client cannot show
	answered []string                   // keys that this call has decided
	uses     []journal.Use              // of grants, by this call
	pending  []Question
	changed  []string // keys whose question is not the one that was shown
	visitEnd time.Time
	fault    error
	finished bool
}

// An origin is what a run starts from. It never changes, so first calls can share one.
type origin struct {
	input   Input
	resumed journal.Document // as it came
}

type entry struct {
	journal.Entry
	arrived *journal.Answer // an accept from this round, not yet checked
	filled  *Question       // the form, if this run recorded its answer
	noted   bool            // to be asked at the end of this run
}

// A Question is a form or, if URL is set, a page to visit.
type Question struct {
	Key, Message, URL string
	Kind              journal.Kind

	// Schema is fingerprinted, so for a given handler it must never change
	// between releases. Sent is what the client gets.
	Schema, Sent json.RawMessage

	// Terms is set for an approve.Question.
	Terms *parked.Terms

	// Misfit says what was wrong with the last answer.
	Misfit Misfit
}

// A Misfit is why an answer did not count.
type Misfit struct {
	Why    kept.Again
	Fields []string
	Notice string // for the user; it may quote the answer, so it is never logged
	InARow int    // of those with a Notice
}

// Unfit returns the misfit of an answer that did not pass a check, for this reason.
func Unfit(reason string, fields ...string) Misfit {
	return Misfit{Why: kept.Unfit, Fields: fields, Notice: "The last answer did not fit: " + reason}
}

func (q Question) fingerprint() string {
	return q.Terms.Bind(journal.Fingerprint(q.Kind, q.Message, q.URL, q.Schema))
}

type contextKey struct{}

// Context returns the context to run the handler in.
func (r *Run) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, contextKey{}, r)
}

// From returns the run that ctx belongs to.
func From(ctx context.Context) (*Run, error) {
	run, ok := ctx.Value(contextKey{}).(*Run)
	if !ok {
		return nil, errors.New("ask: called outside a protected server: use gosdk.Protect or mcpgo.NewServer (asktest.Run in a test), and pass on the handler's context")
	}
	return run, nil
}

// Recall returns the accepted answer to q, nil if there is none yet, or the
// user's refusal as an error. The answer may be unchecked: follow up with
// Record, Note or Reject.
func (r *Run) Recall(q Question) (*journal.Answer, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, err := r.use(q.Key, q.fingerprint())
	switch {
	case e == nil:
		return nil, err
	case e.Refused():
		return nil, refusal(e.Action)
	case e.Unanswered():
		return e.arrived, nil
	}
	return &journal.Answer{Action: e.Action, Content: e.Value}, nil
}

func refusal(action string) error {
	if action == journal.Decline {
		return ErrDeclined
	}
	return ErrCanceled
}

// Record keeps the checked content of the answer to q.
func (r *Run) Record(q Question, content json.RawMessage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.byKey[q.Key]; e != nil {
		if e.Unanswered() {
			e.filled = &q
		}
		e.Action, e.Value, e.Kind = journal.Accept, content, q.Kind
	}
}

// Note makes q part of this run's pause, and returns ErrPaused.
func (r *Run) Note(q Question) error { return r.Reject(q, Misfit{}) }

// Reject is Note for a question whose answer did not count.
func (r *Run) Reject(q Question, misfit Misfit) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.note(q, misfit)
	return ErrPaused
}

func (r *Run) note(q Question, misfit Misfit) {
	e := r.byKey[q.Key]
	switch {
	case e == nil:
		e = &entry{Entry: journal.Entry{Key: q.Key}}
		r.add(e)
	case !e.Unanswered(): // the new answer may differ from the one that the rest built on
		r.changed = append(r.changed, q.Key)
		r.voidFrom(slices.Index(r.entries, e) + 1)
	}
	misfit.InARow = max(misfit.InARow, e.Misfits)
	if misfit.Notice != "" {
		misfit.InARow++
	}
	*e = entry{Entry: journal.Entry{Key: q.Key, Shown: q.fingerprint(), Kind: q.Kind, Misfits: misfit.InARow}, noted: true}
	if q.Kind.Required() || q.Kind != "" && r.input.Audits {
		e.Message = startOf(q.Message)
	}
	q.Misfit = misfit
	r.pending = append(r.pending, q)
}

// Memo returns the value kept under key, computing it if there is none.
func (r *Run) Memo(key string, compute func() (json.RawMessage, error)) (json.RawMessage, error) {
	r.mu.Lock()
	e, err := r.use(key, "")
	paused, changes := len(r.pending) > 0, len(r.changed)
	r.mu.Unlock()
	switch {
	case err != nil:
		return nil, err
	case paused:
		return nil, ErrPaused
	case e != nil:
		return e.Value, nil
	}

	value, err := compute()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		delete(r.used, key) // nothing was kept, so the handler may try again
		return nil, err
	}
	// If another goroutine voided answers meanwhile, the value may rest on one.
	if len(r.changed) == changes {
		r.add(&entry{Entry: journal.Entry{Key: key, Value: value}})
	}
	return value, nil
}

// VisitDeadline returns when this run stops waiting for visits. The first call
// sets it, so that several visits share one wait.
func (r *Run) VisitDeadline(patience time.Duration) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.visitEnd.IsZero() {
		r.visitEnd = time.Now().Add(patience)
	}
	return r.visitEnd
}

// use takes key for this run. It returns the key's entry if that is for the same
// question, or is a refusal, which stands however the question is now worded.
func (r *Run) use(key, shown string) (*entry, error) {
	switch {
	case r.finished:
		return nil, errAfterReturn
	case errors.Is(r.fault, ErrUnrecorded):
		return nil, r.fault
	case key == "" || !utf8.ValidString(key):
		r.fault = errors.New("ask: a key is empty or not valid UTF-8: give each question and memo a name")
		return nil, r.fault
	case r.used[key]:
		r.fault = fmt.Errorf("ask: key %.100q is used twice in one run: give each question and memo, also of the gate's rule, its own", key)
		return nil, r.fault
	}
	if r.used == nil {
		r.used = map[string]bool{}
	}
	r.used[key] = true

	e := r.byKey[key]
	switch {
	case e == nil || e.Shown == shown || e.Refused() && shown != "":
		return e, nil
	case e.Refused():
		r.fault = fmt.Errorf("ask: key %.100q is a memo now and was a question before: give each its own", key)
		return nil, r.fault
	}
	r.changed = append(r.changed, key)
	r.voidFrom(slices.Index(r.entries, e))
	return nil, nil
}

// voidFrom discards the answers and memos from this position on, but no refusal.
func (r *Run) voidFrom(position int) {
	later := slices.Clone(r.entries[position:])
	r.entries = r.entries[:position]
	for _, e := range later {
		delete(r.byKey, e.Key)
		if e.noted || e.Refused() {
			r.add(e)
		}
	}
}

func (r *Run) add(e *entry) {
	if r.byKey == nil {
		r.byKey = map[string]*entry{}
	}
	r.byKey[e.Key] = e
	r.entries = append(r.entries, e)
}

// Restart lets the handler use its keys again, for an SDK that calls it
// several times within one run. With a question pending, that stays a bug.
func (r *Run) Restart() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.pending) == 0 {
		for key := range r.used {
			r.used[key] = false
		}
	}
}
