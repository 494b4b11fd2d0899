package approval

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/text"
)

// FetchPatience is how long a browser has to fetch a page that was opened for the user.
const FetchPatience = 20 * time.Second

// The errors of [Site.Announce] that the user can mend in the client's entry for the server.
var (
	ErrNoDisplay  = errors.New("the server was started with no DISPLAY or WAYLAND_DISPLAY, and the user's session has none either: pass on one of them in the env of the client's entry for this server")
	ErrNotFetched = fmt.Errorf("the page was not fetched within %.0f s", FetchPatience.Seconds())
)

// announceLease is how long one call has to announce a request, before another takes over.
const announceLease = time.Minute

// AnnounceOnce calls announce, unless that has succeeded on some replica or another
// call is at it. After an error, which it logs, the next call tries again.
func (p *Place) AnnounceOnce(ctx context.Context, request *Request, announce func(context.Context) error) error {
	due := func(e *parked.Entry) bool { return !e.AnnounceAt.IsZero() && !time.Now().Before(e.AnnounceAt) }
	if !due(&p.Entry) {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	lease, ours := leaseFor(announceLease), false
	if err := p.editEntry(ctx, func(e *parked.Entry) bool {
		ours, e.AnnounceAt = due(e) || e.AnnounceAt.Equal(lease), lease
		return ours
	}); err != nil || !ours {
		p.logFailure(ctx, err)
		return err
	}

	limited, cancel := context.WithTimeout(ctx, announceLease/2)
	defer cancel()
	var next time.Time
	err := announce(limited)
	if err != nil {
		next, err = p.AnnounceAt, request.Unannounced(ctx, err)
	}
	// If this fails, the lease runs out and the link is passed on again.
	_ = p.editEntry(ctx, func(e *parked.Entry) bool {
		e.AnnounceAt = next
		return true
	})
	return err
}

// Unannounced logs and counts why the link was not passed on, and returns that without the link.
func (r *Request) Unannounced(ctx context.Context, err error) error {
	if strings.Contains(err.Error(), r.Link) {
		err = errors.New(strings.ReplaceAll(err.Error(), r.Link, "..."))
	}
	r.index.lot.guard.Fail(ctx, r.index.call, roundseal.CauseNotify,
		errors.New("roundseal: an approval request was not passed on, and a later call tries again: "+text.Escape(strings.ReplaceAll(err.Error(), "\n", "; "))))
	return err
}

// NotePrompt records that the client is about to be prompted to open the link. A failure is logged.
func (p *Place) NotePrompt(ctx context.Context) {
	p.logFailure(ctx, p.editEntry(ctx, func(e *parked.Entry) bool {
		e.PromptedAt = time.Now()
		return true
	}))
}
