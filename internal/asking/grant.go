package asking

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/roundseal/roundseal/internal/format/journal"
)

// A Grant stands in for the yes to a question, in one run.
type Grant struct {
	Yes string // the id of the decision that gave it

	// Use reports a use with this id, and returns nil if that may count.
	Use func(id string) error
}

// wasAsked reports whether the call has a request or an answer under key, which then decides it.
func (r *Run) wasAsked(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byKey[key] != nil
}

// passByGrant returns nil if a grant covers q, and otherwise asks q.
func (r *Run) passByGrant(ctx context.Context, q Question) error {
	var grant *Grant
	if r.input.Witness != nil {
		grant = r.input.Witness.Granted(ctx, q, r.formsSoFar())
	}
	if grant == nil {
		return r.Note(q)
	}
	use := journal.Use{Key: q.Key, Grant: grant.Yes}
	if r.hasUsed(use) {
		return nil
	}
	use.Decision = journal.DecisionID(rand.Text(), q.Key) // a first call has no token to be named after
	err := grant.Use(use.Decision)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.fault = ErrUnrecorded
		return r.fault
	}
	r.uses = append(r.uses, use)
	return nil
}

func (r *Run) hasUsed(use journal.Use) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.uses, func(u journal.Use) bool { return u.Key == use.Key && u.Grant == use.Grant })
}

// formsSoFar returns the digest of the forms that the run has passed.
func (r *Run) formsSoFar() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return journal.Forms(r.passed())
}
