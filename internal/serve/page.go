package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/form"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/storehint"
)

// lookupTimeout bounds the read that every call makes if there are pages.
const lookupTimeout = time.Second

// atPage is a call that is parked.
type atPage[R, Q any] struct {
	*approval.Place
	tokenID string           // if set, the request must be this token's
	missed  *approval.PickUp // set if another call was first to claim its answers

	refusedUnseen bool        // the client has just done that, and would do it to a prompt
	otherwise     *step[R, Q] // if set, what to do if the page does not open
}

func fitsAPage(questions []question) bool {
	for _, q := range questions {
		if _, err := form.Parse(q.Schema); err != nil || q.needs.method() != Elicit {
			return false
		}
	}
	return len(questions) > 0
}

// couldPark reports whether a page could take these questions.
func (s *server[R, Q]) couldPark(ctx context.Context, questions []question) bool {
	return s.Pages != nil && s.canPark(s.call(ctx).Principal) && fitsAPage(questions)
}

// checkCanPark returns why the call cannot use a page. For a caller that may not
// park, that is refusal if the client has earned one.
func (s *server[R, Q]) checkCanPark(ctx context.Context, refusal *Error) error {
	call := s.call(ctx)
	if !s.canPark(call.Principal) {
		err := errors.New("roundseal: this call needs an approval page, but its caller is anonymous or has no subject, so anyone could collect the answer: " +
			"set the adapter's Options.Principal or, for a stdio server, use approve.Local")
		s.Guard.Fail(ctx, call, roundseal.CauseNoSubject, err)
		return cmp.Or(refusal, Opaque(err))
	}
	if len(call.Arguments) > parked.MaxSize { // before they are hashed and sealed
		return s.notParked(ctx, approval.ErrTooLarge)
	}
	return nil
}

// park stores a sealed pause.
func (r *round[R, Q]) park(ctx context.Context, token string, questions []question) step[R, Q] {
	pause := approval.Pause{Scope: r.Scope, Call: r.call(ctx), Round: r.guarded, Token: token}
	for _, q := range questions {
		shown := parked.Question{Key: q.Key, Notice: q.notice, Message: q.Message, Kind: q.kind, URL: q.URL, Schema: q.Schema, AnswerID: q.answerID, Earlier: q.earlier}
		if r.page != nil && q.notice != "" {
			shown.Typed = r.page.Status.Decision.Contents[q.Key]
		}
		pause.Questions = append(pause.Questions, shown)
	}
	place, err := r.Pages.Park(ctx, pause, r.place)
	switch {
	case err != nil:
		return r.end(r.notParked(ctx, err))
	case place.Parked == nil && r.token != "":
		return r.end(tell(textOtherFlow, nil))
	}
	return step[R, Q]{wait: &atPage[R, Q]{Place: place, refusedUnseen: r.current.Unseen() != nil}}
}

func (s *server[R, Q]) notParked(ctx context.Context, err error) error {
	const but = textNotRun + " It needs an approval, but "
	call := s.call(ctx)
	switch {
	case errors.Is(err, approval.ErrTooMany):
		s.Guard.Fail(ctx, call, roundseal.CauseCallerLimit, fmt.Errorf("roundseal: %w", err))
		return tell(but+err.Error()+". Ask the user to answer those first, or to let them expire.", err)
	case errors.Is(err, approval.ErrTooLarge):
		s.Guard.Fail(ctx, call, roundseal.CauseTooLarge, fmt.Errorf("roundseal: a call cannot be approved: %w", err))
		return tell(but+err.Error()+". Split it into smaller calls.", err)
	}
	s.Guard.Fail(ctx, call, roundseal.CauseStore, err)
	if errors.Is(err, storehint.ErrShare) || errors.Is(err, storehint.ErrNoRoom) {
		return tell(but+"the server has no room for another request now. Finish the calls that are waiting for theirs, or try again later.", err)
	}
	return Opaque(err)
}

func (s *server[R, Q]) find(ctx context.Context) (*approval.Place, error) {
	limited, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	place, err := s.Pages.Find(limited, s.Scope, s.call(ctx))
	if err != nil {
		s.Guard.Fail(ctx, s.call(ctx), roundseal.CauseStore, err)
	}
	return place, err
}

// lookUp sends a call with no token to its page, or else on as a new one.
func (s *server[R, Q]) lookUp(ctx context.Context) step[R, Q] {
	place, err := s.find(ctx)
	switch {
	case err != nil:
		return s.withoutLookup(ctx, err)
	case place.Link != "":
		return step[R, Q]{wait: &atPage[R, Q]{Place: place}}
	case s.refusesPrompt(): // of a request that has since expired
		return s.end(tell(textPromptRefused, asking.ErrCanceled))
	}
	return step[R, Q]{admit: &ticket{place: place}}
}

// withoutLookup is for a call that may or may not be parked. A no may be waiting,
// and the handler may not ask again, so a destructive tool does not run.
func (s *server[R, Q]) withoutLookup(ctx context.Context, cause error) step[R, Q] {
	if tool, isTool := s.exchange.Tool(ctx); isTool && tool.destructive() || ctx.Err() != nil {
		return s.end(tell(textCannotSay, cause))
	}
	return step[R, Q]{admit: &firstCall}
}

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
		waited = status.Decision == nil || !status.Decision.Canceled // which the client has just sent itself
	}
	page := &approval.PickUp{Place: at.Place, Request: request, Status: status, MayBeGone: waited && s.exchange.Client(ctx).OverHTTP}
	switch status.State {
	case approval.Open:
		return s.end(tell(s.stillOpen(ctx, at.Place, request), nil))
	case approval.Approved, approval.Declined:
		s.Pages.ReportNo(ctx, request, status)
		return step[R, Q]{admit: &ticket{token: request.Token, answers: request.Answers(status.Decision), place: at.Place, page: page}}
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
	s.startWaiting(ctx)
	deadline := s.waitUntil(ctx, at.Place) // the wait for a browser to open counts too
	announcing, cancel := context.WithDeadline(ctx, request.Until(deadline))
	defer cancel()
	switch url, err := site.Offer(at.Link), site.Announce(announcing, at.Place, request); {
	case err != nil && url == "" && at.otherwise != nil && at.Forget(ctx):
		return status, at.otherwise
	case err != nil && url == "":
		return status, new(s.end(tell(textNotOpened(err), err)))
	case err != nil && site.OthersAnswer(request):
		return status, new(s.end(tell(textNotNotified, err)))
	case url != "":
		return s.handOver(ctx, at, request, url)
	}
	return s.Pages.Await(ctx, request, deadline), nil
}

// stillOpen returns the text for a call whose page has no answer yet.
func (s *server[R, Q]) stillOpen(ctx context.Context, place *approval.Place, request *approval.Request) string {
	text := textWaiting(s.Pages.Site().Offer(place.Link), place.Others)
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
