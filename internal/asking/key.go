package asking

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/record"
)

// IdempotencyKey returns the key for the action that the run's yes allows.
func (r *Run) IdempotencyKey(ctx context.Context) (string, error) {
	id, forms, granted, err := r.grounds()
	if err != nil {
		return "", err
	}
	if !granted { // each use of a grant has a key of its own
		if id, err = r.input.Witness.Inherit(ctx, id, forms); err != nil {
			// The witness has logged why, and a handler may pass this on to the client.
			return "", errors.New("ask: there is no idempotency key, because the store cannot say what an earlier call did: try again")
		}
	}
	// Lower-case hex survives a column that ignores case, and 32 characters fit where a UUID does.
	sum := sha256.Sum256([]byte(record.Digest("idempotency key", id, forms)))
	return hex.EncodeToString(sum[:16]), nil
}

// grounds returns the id of the call's first yes to a Require, or else to a Confirm, or
// else of its use of a grant, and the digest of the forms that the run has passed.
func (r *Run) grounds() (id, forms string, granted bool, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.finished:
		return "", "", false, errAfterReturn
	case r.fault != nil:
		return "", "", false, r.fault
	case len(r.pending) > 0:
		return "", "", false, ErrPaused
	}
	// A question that a grant has passed keeps that use's key, even if it has since been asked.
	isOwnYes := func(e *journal.Entry) bool {
		return e.IsYes() && !slices.ContainsFunc(r.uses, func(use journal.Use) bool { return use.Key == e.Key })
	}
	passed := r.passed()
	if slices.ContainsFunc(passed, isOwnYes) {
		var first *entry
		for _, e := range r.entries {
			ahead := len(r.uses) > 0 && !r.reached(e) // the granted question was the first Require, so a later one changes no key
			if isOwnYes(&e.Entry) && !ahead && (first == nil || e.Kind.Required() && !first.Kind.Required()) {
				first = e
			}
		}
		return first.Decision, journal.Forms(passed), false, nil
	}
	for _, use := range r.uses {
		if _, reached := r.used[use.Key]; reached {
			return use.Decision, journal.Forms(passed), true, nil
		}
	}
	return "", "", false, errors.New("ask: IdempotencyKey needs a yes: call it after Require or Confirm has returned nil, in the handler or in the gate's rule")
}

// passed returns the entries that the run has come to.
func (r *Run) passed() (entries []*journal.Entry) {
	for _, e := range r.entries {
		if r.reached(e) {
			entries = append(entries, &e.Entry)
		}
	}
	return entries
}
