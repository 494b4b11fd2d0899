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
	maxGrants    = 64  // of one person
	maxShownName = 256 // bytes

	// revocationLife is how long a revocation is kept, and so how old a click can be and still give a grant.
	revocationLife = 24 * time.Hour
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

// grantsIn leaves out those that have run out. A record that does not open holds none.
func grantsIn(stored shelf.Record) (parked.Grants, error) {
	held, err := decode[parked.Grants](stored)
	if held == nil {
		return parked.Grants{}, err
	}
	held.Grants = slices.DeleteFunc(held.Grants, func(g parked.Grant) bool { return !time.Now().Before(g.Until()) })
	return *held, nil
}

// Grants returns those that a person has given and not revoked, and that have not run out.
func (l *Lot) Grants(ctx context.Context, person *roundseal.Principal) (parked.Grants, error) {
	stored, err := l.grants.Get(ctx, l.grantsID(person))
	if err != nil {
		return parked.Grants{}, err
	}
	return grantsIn(stored)
}

// Granted returns the caller's grant that covers these calls, or nil. Offered is how long
// a grant their question offers now.
func (l *Lot) Granted(ctx context.Context, caller *roundseal.Principal, covers string, offered time.Duration) (*parked.Grant, error) {
	held, err := l.Grants(ctx, caller)
	if g := held.Covering(covers); g != nil && time.Since(g.Since) < offered {
		return g, nil
	}
	return nil, err
}

// MayGrant reports whether a click at this time can still give a grant to one who holds these.
func MayGrant(held parked.Grants, click time.Time) bool {
	return click.After(held.RevokedAt) && time.Since(click) < revocationLife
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
	return l.editGrants(ctx, call.Principal, storehint.NewPage, func(held *parked.Grants, _ error) (bool, error) {
		if old := held.Covering(grant.Covers); !MayGrant(*held, grant.Since) || old != nil && old.Since.After(grant.Since) {
			return false, nil
		}
		if held.Grants = append(without(held.Grants, grant.Covers), grant); len(held.Grants) > maxGrants {
			return false, fmt.Errorf("the person already has %d grants", maxGrants)
		}
		return true, nil
	})
}

// Revoke ends a person's grant that covers these calls, and any that they have clicked
// and no call has come for.
func (l *Lot) Revoke(ctx context.Context, person *roundseal.Principal, covers string) error {
	return l.editGrants(ctx, person, storehint.Vital, func(held *parked.Grants, unreadable error) (bool, error) {
		// It is written even if the grant is gone, since that write may have reached only the primary.
		held.RevokedAt, held.Grants = later(held.RevokedAt, time.Now()), without(held.Grants, covers)
		return true, unreadable // which another replica may read, so it would not be revoked
	})
}

func without(grants []parked.Grant, covers string) []parked.Grant {
	return slices.DeleteFunc(grants, func(g parked.Grant) bool { return g.Covers == covers })
}

// editGrants stores what change makes of a person's grants, if that says so. Unreadable is
// nil, or ErrUnreadable.
func (l *Lot) editGrants(ctx context.Context, person *roundseal.Principal, rank storehint.Rank, change func(_ *parked.Grants, unreadable error) (bool, error)) error {
	ctx = storehint.For(context.WithoutCancel(ctx), (*storehint.Who)(person), rank)
	_, err := shelf.Update(ctx, l.grants, l.grantsID(person), nil, func(stored shelf.Record) ([]byte, time.Duration, error) {
		held, err := grantsIn(stored)
		changed := false
		if err == nil || errors.Is(err, ErrUnreadable) {
			changed, err = change(&held, err)
		}
		if !changed || err != nil {
			return nil, 0, err
		}
		until := held.RevokedAt.Add(revocationLife)
		for _, g := range held.Grants {
			until = later(until, g.Until())
		}
		value, err := parked.Encode(&held)
		return value, max(time.Until(until), time.Second), err
	})
	return err
}
