package asking

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/record"
)

// IdempotencyKey returns the key for the action that the run's yes allows.
func (r *Run) IdempotencyKey(ctx context.Context) (string, error) {
	yes, forms, err := r.grounds()
	if err != nil {
		return "", err
	}
	id, err := r.input.Witness.Inherit(ctx, yes, forms)
	if err != nil {
		// The witness has logged why, and a handler may pass this on to the client.
		return "", errors.New("ask: there is no idempotency key, because the store cannot say what an earlier call did: try again")
	}
	// Lower-case hex survives a column that ignores case, and 32 characters fit where a UUID does.
	sum := sha256.Sum256([]byte(record.Digest("idempotency key", id, forms)))
	return hex.EncodeToString(sum[:16]), nil
}

// grounds returns the id of the call's first yes to a Require, or else to a
// Confirm, and the digest of the forms that the run has passed.
func (r *Run) grounds() (yes, forms string, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.finished:
		return "", "", errAfterReturn
	case r.fault != nil:
		return "", "", r.fault
	case len(r.pending) > 0:
		return "", "", ErrPaused
	}
	var first *entry
	var passed []*journal.Entry
	passedAYes := false
	for _, e := range r.entries {
		if e.IsYes() && (first == nil || e.Kind.Required() && !first.Kind.Required()) {
			first = e
		}
		if r.reached(e) {
			passed, passedAYes = append(passed, &e.Entry), passedAYes || e.IsYes()
		}
	}
	if !passedAYes {
		return "", "", errors.New("ask: IdempotencyKey needs a yes: call it after Require or Confirm has returned nil, in the handler or in the gate's rule")
	}
	return first.Decision, journal.Forms(passed), nil
}
