package approval

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/format/parked"
)

// announceLease is how long one call has to announce a request, before another takes over.
const announceLease = time.Minute

// Announce passes on the link of an open request, if that is due and no other call
// is at it. After an error, which does not quote the link, it is due again.
func (l *Lot) Announce(ctx context.Context, place *Place, request *Request) error {
	due := func(e *parked.Entry) bool { return !e.AnnounceAt.IsZero() && !time.Now().Before(e.AnnounceAt) }
	if !due(&place.Entry) {
		return nil
	}
	lease, ours := leaseFor(announceLease), false
	if err := place.editEntry(ctx, func(e *parked.Entry) bool {
		ours, e.AnnounceAt = due(e) || e.AnnounceAt.Equal(lease), lease
		return ours
	}); err != nil || !ours {
		return err
	}

	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), announceLease/2)
	defer cancel()
	again, err := l.site.Announce(limited, request)
	var next time.Time
	switch {
	case err != nil:
		next, err = place.AnnounceAt, errors.New(strings.ReplaceAll(err.Error(), place.Link, "..."))
	case again > 0:
		next = time.Now().Add(again)
	}
	// If this fails, the lease runs out and the link is passed on again.
	_ = place.editEntry(ctx, func(e *parked.Entry) bool {
		e.AnnounceAt = next
		return true
	})
	return err
}
