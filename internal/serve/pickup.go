package serve

import (
	"context"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/history"
)

// A pickUp is a call that has found its page answered.
type pickUp struct {
	approval.PickUp
	waited bool // it was there before the click
}

// refused reports whether the answer is a no that ends the call.
func (p *pickUp) refused() bool { return !p.Status.Decision.Accepted && p.Request.EndsOnNo() }

// stay returns how long the next identical call must still be told what this one was.
func (s *server[R, Q]) stay(ctx context.Context, page *pickUp) approval.Stay {
	switch {
	case ctx.Err() != nil:
		return approval.UntilTold
	case page.waited && !page.Status.Decision.Accepted && s.exchange.Client(ctx).OverHTTP:
		// Its client may have left unseen, and the next call might not be asked again.
		return approval.AMinute
	}
	return approval.NotAtAll
}

// tooLate ends a call whose page's token no longer opens, or has expired.
func (s *server[R, Q]) tooLate(ctx context.Context, page *pickUp) step[R, Q] {
	page.Leave(ctx, s.stay(ctx, page))
	if page.refused() {
		return s.end(tell(textStopped(asking.Stop{}, true), asking.ErrDeclined))
	}
	return s.end(tell(textRequestGone, nil))
}

// awaitOther ends a call that comes after another has taken the page's answers. It
// runs nothing, and says how that call ended or that it is still running.
func (s *server[R, Q]) awaitOther(ctx context.Context, page *pickUp) step[R, Q] {
	if page.refused() {
		page.Leave(ctx, s.stay(ctx, page))
		return s.end(tell(textNoTaken+textDoNotRetry, asking.ErrDeclined))
	}
	if !page.Status.Round.Settled() {
		s.startWaiting(ctx)
	}
	round, err := s.Pages.AwaitEnding(ctx, page.Request, page.Status, s.waitUntil(s.patience(ctx, page.Place)))
	if err != nil {
		if ctx.Err() == nil {
			s.Guard.Fail(ctx, s.call(ctx), roundseal.CauseStore, err)
		}
		return s.end(tell(textCannotSay, err))
	}
	if round.State == history.Paused { // perhaps at the next page, which has then taken this one's place
		if place, err := s.find(ctx); err == nil && place.Link != "" && place.Link != page.Link {
			return step[R, Q]{wait: &atPage{Place: place}}
		}
	}
	if round.State != history.Running {
		page.Leave(ctx, s.stay(ctx, page))
	}
	return s.end(tell(textTaken(page.Status.Decision.Accepted, round, s.zone())+s.quote(ctx, round), nil))
}
