package serve

import (
	"context"
	"log/slog"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// busyFor is how long a call that picked up a page's answers is taken to be running.
const busyFor = time.Minute

// collected is a request with its page's answers.
type collected struct {
	request  *approval.Request
	decision *parked.Decision
}

// The token's claim is what lets one call have a page's answers. What is written
// here only tells the page and later calls about it, so a failure stops nothing.

func (s *server[R, Q]) notePickUp(ctx context.Context, page *collected) {
	s.noteProgress(ctx, page, "")
}

// closeRequest ends a request whose answers a round has used, so that the same
// call starts anew.
func (s *server[R, Q]) closeRequest(ctx context.Context, page *collected, ending roundseal.Ending) {
	s.noteProgress(ctx, page, ending)
	s.forget(ctx, page.request.Link)
}

func (s *server[R, Q]) noteProgress(ctx context.Context, page *collected, ending roundseal.Ending) {
	if err := s.Pages.Progress(context.WithoutCancel(ctx), page.request, ending); err != nil {
		s.Guard.Fail(ctx, s.call(ctx), roundseal.CauseStore, err)
	}
}

func (s *server[R, Q]) forget(ctx context.Context, link string) {
	call := s.call(ctx)
	if err := s.Pages.Forget(context.WithoutCancel(ctx), call.Principal, link); err != nil {
		s.Guard.Fail(ctx, call, roundseal.CauseStore, err)
	}
}

// missedPickUp ends a call that found a page's answers, and was not admitted with them.
func (s *server[R, Q]) missedPickUp(ctx context.Context, page *collected, lostClaim bool) error {
	if !lostClaim {
		s.forget(ctx, page.request.Link)
		return tell(textRequestGone, nil)
	}
	s.notePickUp(ctx, page) // in case the winner died before it could
	return tell(textPickedUp(page.decision.Accepted), nil)
}

// alreadyPickedUp ends a call that comes after another has taken the page's answers.
func (s *server[R, Q]) alreadyPickedUp(ctx context.Context, request *approval.Request, decision *parked.Decision) error {
	overdue := decision.Ending == "" && time.Since(decision.TakenAt) > busyFor
	if overdue || decision.Ending != "" {
		s.forget(ctx, request.Link)
	}
	if !overdue || !decision.Accepted {
		return tell(textPickedUp(decision.Accepted), nil)
	}
	var ids []string
	for _, q := range request.Questions {
		if q.Kind != "" {
			ids = append(ids, journal.DecisionID(request.TokenID, q.Key))
		}
	}
	return s.logUnknown(ctx, request.TokenID, ids)
}

// logUnknown returns the text for an unknown outcome, and logs what was approved.
func (s *server[R, Q]) logUnknown(ctx context.Context, roundID string, decisionIDs []string) *Error {
	// Not through the limit on the log, since an operator must follow up each one.
	if s.firstMention(roundID) {
		call := s.call(ctx)
		s.Guard.Logger().LogAttrs(ctx, slog.LevelError, "roundseal: a call was started and its outcome is unknown: look up its decisions in the audit log, and check whether the action happened",
			append(about(call), slog.String("round", roundID), slog.Any("decisions", decisionIDs))...)
	}
	return tell(textUnknown, nil)
}
