package serve

import (
	"context"
	"fmt"
	"slices"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// awaitPage returns the ticket of a parked call once its page is answered, or
// else what the client gets.
func (s *server[R, Q]) awaitPage(ctx context.Context, at *atPage[R, Q]) step[R, Q] {
	call := s.call(ctx)
	leave, ok := s.Pages.Enter(call.Principal)
	if !ok {
		s.Guard.Fail(ctx, call, roundseal.CauseCallerLimit, fmt.Errorf("roundseal: one caller already has %d calls waiting at approval pages", approval.MaxWaiting))
		return s.end(tell(textCrowded, nil))
	}
	defer leave()
	if at.missed != nil {
		return s.awaitOther(ctx, at.missed)
	}
	request, status, err := s.Pages.Collect(ctx, at.Place)
	if err != nil { // it is known to be parked, so going on as new could skip a no
		s.Guard.Fail(ctx, call, roundseal.CauseStore, err)
		return s.end(tell(textCannotSay, err))
	}
	if request != nil && at.tokenID != "" && request.TokenID != at.tokenID {
		return s.end(tell(textNotWaiting, nil))
	}
	waited := status.State == approval.Open
	if waited {
		var instead *step[R, Q]
		if status, instead = s.awaitAnswer(ctx, at, request); instead != nil {
			return *instead
		}
		waited = status.Decision == nil || !status.Decision.Canceled || status.Decision.Withdrawn // or else the client has just sent it itself
	}
	page := &approval.PickUp{Place: at.Place, Request: request, Status: status, MayBeGone: waited && s.exchange.Client(ctx).OverHTTP}
	switch status.State {
	case approval.Open:
		return s.end(tell(s.stillOpen(ctx, at.Place, request), nil))
	case approval.Approved, approval.Declined:
		s.Pages.ReportNo(ctx, request, status)
		return step[R, Q]{admit: &ticket{token: request.Token, answers: request.Answers(status.Decision), place: at.Place, page: page}}
	case approval.Withdrawn:
		s.Pages.ReportNo(ctx, request, status)
		return s.withdrawn(ctx, page)
	case approval.Taken:
		s.Pages.ReportNo(ctx, request, status)
		return s.awaitOther(ctx, page)
	case approval.Lost:
		at.Forget(ctx)
	}
	return s.end(tell(textNotWaiting, nil))
}

// awaitAnswer sees that the link is passed on, and waits for the click. It may
// return a step to take instead.
func (s *server[R, Q]) awaitAnswer(ctx context.Context, at *atPage[R, Q], request *approval.Request) (status approval.Status, instead *step[R, Q]) {
	site := s.Pages.Site()
	s.startWaiting(ctx, textAwaitsAnswer)
	deadline := s.waitUntil(ctx, at.Place) // the wait for a browser to open counts too
	announcing, cancel := context.WithDeadline(ctx, request.Until(deadline))
	defer cancel()
	switch url, err := site.Offer(at.Link), site.Announce(announcing, at.Place, request); {
	case err != nil && url == "":
		return status, new(s.notOpened(ctx, at, request, err))
	case err != nil && request.OthersAnswer():
		return status, new(s.end(tell(textNotNotified, err)))
	case url != "":
		return s.handOver(ctx, at, request, url)
	}
	if s.wait.crowded {
		return status, new(s.end(tell(textNoWorker, nil)))
	}
	return s.Pages.Await(ctx, request, deadline), nil
}

// notOpened ends a call whose page did not open, unless the client can ask after all.
func (s *server[R, Q]) notOpened(ctx context.Context, at *atPage[R, Q], request *approval.Request, err error) step[R, Q] {
	instead, subject := at.otherwise, request.Subject()
	cut := func(q parked.Question) bool {
		return q.Kind != journal.Approve && s.exchange.Client(ctx).cuts(question{
			Elicitation: Elicitation{Message: q.Message}, kind: q.Kind, notice: q.Notice, indented: indented(subject, q.Message),
		})
	}
	// The call that parked it has left. Only one that starts anew has a way to the client.
	if at.Parked == nil && at.tokenID == "" && !s.OnlyPages() && slices.ContainsFunc(request.Questions, cut) {
		instead = &step[R, Q]{admit: &firstCall}
	}
	if instead != nil && at.Forget(ctx) {
		return *instead
	}
	return s.end(tell(textNotOpened(err), err))
}

// stillOpen returns the text for a call whose page has no answer yet.
func (s *server[R, Q]) stillOpen(ctx context.Context, place *approval.Place, request *approval.Request) string {
	text := textWaiting(s.Pages.Site().Offer(place.Link), request.By())
	if s.Pages.Site().InInbox(place.Link) {
		text = textInInbox
	}
	text += textsAgain[request.Again()] + textApprovedOthers(place.Approved(ctx, maxOthersQuoted))
	for _, q := range request.Questions {
		// This is how the model learns of a reply that was lost. A form's notice may
		// quote what was typed, and is not the model's to read.
		var earlier string
		if q.AnswerID != "" {
			earlier = s.tellEarlier(ctx, q.Earlier, s.Pages.RecallEarlier(ctx, request, q))
		} else if request.Index == "" && q.Kind != "" && q.Notice != "" { // an earlier release parked it, and kept only the words
			earlier = textEarlier + q.Notice
		}
		if earlier != "" {
			return text + earlier
		}
	}
	return text
}
