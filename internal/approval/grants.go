package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/storehint"
	"github.com/roundseal/roundseal/internal/text"
)

const (
	maxGrants    = 64  // of one person, with those that were revoked and would still last
	maxShownName = 256 // bytes
)

// Covering names the calls that a grant for this call's question would cover.
func Covering(scope string, call roundseal.Call, key string) string {
	return record.Digest((*parked.Person)(call.Principal).ID(), scope, call.Method, call.Target, key)
}

// Covers names the calls that the request's grant covers.
func (r *Request) Covers() string { return Covering(r.Scope, r.index.call, r.Questions[0].Key) }

func (l *Lot) grantsID(person *roundseal.Principal) string {
	_, name := l.site.Whose(OwnerOf(person))
	return l.id(name)
}

// grantsIn returns those that have not run out. A record that does not open holds none.
func grantsIn(stored shelf.Record) ([]parked.Grant, error) {
	decoded, err := decode[parked.Grants](stored)
	if decoded == nil {
		return nil, err
	}
	return slices.DeleteFunc(decoded.Grants, func(g parked.Grant) bool { return !time.Now().Before(g.Until()) }), nil
}

// Grants returns those that a person has given and not revoked, and that have not run out.
func (l *Lot) Grants(ctx context.Context, person *roundseal.Principal) ([]parked.Grant, error) {
	stored, err := l.grants.Get(ctx, l.grantsID(person))
	if err != nil {
		return nil, err
	}
	grants, err := grantsIn(stored)
	return slices.DeleteFunc(grants, func(g parked.Grant) bool { return g.Yes == "" }), err
}

// Granted returns the caller's grant that covers these calls, or nil. Offered is how long
// a grant their question offers now.
func (l *Lot) Granted(ctx context.Context, caller *roundseal.Principal, covers string, offered time.Duration) (*parked.Grant, error) {
	grants, err := l.Grants(ctx, caller)
	for _, g := range grants {
		if g.Covers == covers && time.Since(g.Since) < offered {
			return &g, nil
		}
	}
	return nil, err
}

// Grant stores the grant of a yes that has been claimed and audited. It counts from the click.
func (l *Lot) Grant(ctx context.Context, r *Request, yes *parked.Decision) error {
	call, key := r.index.call, r.Questions[0].Key
	grant := parked.Grant{
		Covers: r.Covers(), Since: yes.Time, For: r.GrantFor(), Yes: journal.DecisionID(r.TokenID, key), Approver: yes.Approver,
		Target: text.Shorten(r.Target, maxShownName), Key: text.Shorten(key, maxShownName), Scope: r.Scope,
	}
	if call.Principal != nil {
		grant.Client = text.Shorten(call.Principal.Client, maxShownName)
	}
	return l.editGrants(storehint.For(ctx, (*storehint.Who)(call.Principal), storehint.NewPage), call.Principal, grant.Covers, func(old *parked.Grant) *parked.Grant {
		if old != nil && old.Since.After(grant.Since) {
			return nil
		}
		return &grant
	})
}

// Revoke ends a person's grant that covers these calls, if there is one.
func (l *Lot) Revoke(ctx context.Context, person *roundseal.Principal, covers string) error {
	return l.editGrants(storehint.For(ctx, (*storehint.Who)(person), storehint.Vital), person, covers, func(old *parked.Grant) *parked.Grant {
		if old == nil {
			return nil
		}
		// Also if it is revoked already, since that write may have reached only the primary.
		return &parked.Grant{Covers: covers, Since: later(time.Now(), old.Since.Add(1)), For: old.For}
	})
}

// editGrants replaces one grant by what change makes of it, unless that is nil.
func (l *Lot) editGrants(ctx context.Context, person *roundseal.Principal, covers string, change func(old *parked.Grant) *parked.Grant) error {
	_, err := shelf.Update(context.WithoutCancel(ctx), l.grants, l.grantsID(person), nil, func(stored shelf.Record) (value []byte, ttl time.Duration, _ error) {
		grants, err := grantsIn(stored)
		var old *parked.Grant
		if at := slices.IndexFunc(grants, func(g parked.Grant) bool { return g.Covers == covers }); at >= 0 {
			old = new(grants[at])
			grants = slices.Delete(grants, at, at+1)
		}
		own := change(old)
		switch {
		case err != nil && (own == nil || !errors.Is(err, ErrUnreadable)): // which another replica may read, so it is not revoked
			return nil, 0, err
		case own == nil:
			return nil, 0, nil
		case len(grants) >= maxGrants:
			return nil, 0, fmt.Errorf("the person already has %d grants", maxGrants)
		}
		grants = append(grants, *own)
		for _, g := range grants {
			ttl = max(ttl, time.Until(g.Until()))
		}
		value, err = parked.Encode(&parked.Grants{Grants: grants})
		return value, max(ttl, time.Second), err
	})
	return err
}
