package serve

import (
	"context"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/history"
)

// tooLate ends a call whose page's token no longer opens, or has expired.
func (s *server[R, Q]) tooLate(ctx context.Context, page *approval.PickUp) step[R, Q] {
	if page.Refused() {
		page.Leave(ctx)
		stop := asking.Stop{Action: page.Status.Decision.Action()}
		return s.end(tell(textStopped(stop, true)+textComment(page.Status.Decision.Comment), stop.Err()))
	}
	if !page.Request.Expired() { // or else it is listed only if another call was just in time
		page.Leave(ctx)
	}
	return s.end(tell(textNotWaiting, nil))
}

// withdrawn ends a call whose caller has taken its request back.
func (s *server[R, Q]) withdrawn(ctx context.Context, page *approval.PickUp) step[R, Q] {
	page.Leave(ctx)
	return s.end(tell(textWithdrawn+textComment(page.Status.Decision.Comment), asking.ErrCanceled))
}

// awaitOther ends a call that comes after another has taken the page's answers. It
// runs nothing, and says how that call ended or that it is still running.
func (s *server[R, Q]) awaitOther(ctx context.Context, page *approval.PickUp) step[R, Q] {
	if page.Refused() {
		page.Leave(ctx)
		return s.end(tell(textNoTaken(page.Status.Decision)+textDoNotRetry+textComment(page.Status.Decision.Comment), asking.Stop{Action: page.Status.Decision.Action()}.Err()))
	}
	if !page.Status.Round.Settled() {
		s.startWaiting(ctx, textAwaitsCall)
	}
	status, err := s.Pages.AwaitEnding(ctx, page.Request, page.Status, s.waitUntil(ctx, page.Place))
	if err != nil {
		if ctx.Err() == nil {
			s.Guard.Fail(ctx, s.call(ctx), roundseal.CauseStore, err)
		}
		return s.end(tell(textCannotSay, err))
	}
	round := status.Round
	if round.Withdrawn {
		page.Status = status
		return s.withdrawn(ctx, page)
	}
	if round.State == history.Paused { // perhaps at the next page, which has then taken this one's place
		if place, err := s.find(ctx); err == nil && place.Link != "" && place.Link != page.Link {
			return step[R, Q]{wait: &atPage[R, Q]{Place: place}}
		}
	}
	if round.State != history.Running && round.State != history.NotStarted {
		page.Leave(ctx)
	}
	return s.end(tell(textTaken(page.Status.Decision, round, s.zone())+textComment(page.Status.Decision.Comment)+s.quote(ctx, round), nil))
}
