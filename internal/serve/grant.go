package serve

import (
	"context"
	"errors"
	"fmt"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/report"
)

// giveGrant stores the grant of the page's yes. If that fails, the yes still counts for its own call.
func (w *witness) giveGrant(ctx context.Context) {
	if err := w.Pages.Grant(ctx, w.page.Request, w.page.Status.Decision); err != nil {
		w.Guard.Fail(context.WithoutCancel(ctx), w.call, roundseal.CauseStore, fmt.Errorf("roundseal: a grant may not be stored, and then the next call asks again: %w", err))
	}
}

// Granted finds no grant for a call that has a request or a no, or if the store cannot say.
func (w *witness) Granted(ctx context.Context, q asking.Question, forms string) *asking.Grant {
	if !w.canPark(w.call.Principal) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	grant, err := w.Pages.Granted(limited, w.call.Principal, approval.Covering(w.Scope, w.call, q.Key), q.Terms.GrantFor)
	var earlier journal.Earlier
	var requested bool
	if grant != nil {
		var placeErr error
		requested, placeErr = w.hasAnotherRequest(limited)
		earlier, _, err = w.book().Earlier(ctx, w.identical().Question(q.Key, forms, q.Message))
		err = errors.Join(placeErr, err)
	}
	if err != nil {
		w.Guard.Fail(ctx, w.call, roundseal.CauseStore, fmt.Errorf("roundseal: the store cannot say whether a grant covers a call, so that asks: %w", err))
	}
	if grant == nil || err != nil || requested || !earlier.Declined.IsZero() {
		return nil
	}
	return &asking.Grant{Yes: grant.Yes, Use: func(id string) error {
		use := journal.Entry{Key: q.Key, Kind: q.Kind, Message: q.Message, Action: journal.Accept, Decision: id, Earlier: earlier}
		return w.decided(ctx, report.Answer{Entry: use, Grant: grant}, forms)
	}}
}

// hasAnotherRequest looks for one in a round that has not come by way of the index,
// as with a client's token.
func (w *witness) hasAnotherRequest(ctx context.Context) (bool, error) {
	if w.place != nil {
		return false, nil
	}
	place, err := w.Pages.Find(ctx, w.Scope, w.call)
	return err == nil && place.Link != "", err
}
