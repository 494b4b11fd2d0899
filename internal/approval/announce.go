package approval

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/parked"
)

const (
	// announceLease is how long one call has to announce a request, before
	// another takes over.
	announceLease = time.Minute

	// reopenAfter is when a call opens a local page again, as its tab may have been closed.
	reopenAfter = 2 * time.Minute
)

// Announce passes on the link of a place, if that is due and no other call is at
// it. After an error, which does not quote the link, it is due again.
func (l *Lot) Announce(ctx context.Context, caller *roundseal.Principal, place *Place, request *Request) error {
	due := func(e *parked.Entry) bool {
		return !e.AnnounceAt.IsZero() && !e.Answered && !time.Now().Before(e.AnnounceAt)
	}
	if !due(&place.Entry) {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // a client that hangs up must not cut this off half-way
	ours := false
	if err := l.editEntry(ctx, caller, place.Link, func(e *parked.Entry) bool {
		if ours = due(e); ours {
			e.AnnounceAt = time.Now().Add(announceLease)
		}
		return ours
	}); err != nil || !ours {
		return err
	}

	url, err := l.site.URL(place.Link)
	if err == nil {
		limited, cancel := context.WithTimeout(ctx, announceLease/2)
		defer cancel()
		err = l.site.Announce(limited, request, url)
	}
	var next time.Time
	switch {
	case err != nil:
		next, err = place.AnnounceAt, errors.New(strings.ReplaceAll(err.Error(), place.Link, "..."))
	case l.terms.Local:
		next = time.Now().Add(reopenAfter)
	}
	// If this fails, the lease runs out and the link is passed on again.
	_ = l.editEntry(ctx, caller, place.Link, func(e *parked.Entry) bool {
		e.AnnounceAt = next
		return true
	})
	return err
}
