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
	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/form"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/shelf"
	"github.com/roundseal/roundseal/internal/storehint"
	"github.com/roundseal/roundseal/internal/text"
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

// park stores a sealed pause. Otherwise, if not nil, is what to do if no page can be had.
func (r *round[R, Q]) park(ctx context.Context, token string, questions []question, otherwise *step[R, Q]) step[R, Q] {
	pause := approval.Pause{Scope: r.Scope, Call: r.call(ctx), Round: r.guarded, Token: token, Tool: r.toolForPage(ctx)}
	for _, q := range questions {
		shown := parked.Question{
			Key: q.Key, Notice: q.notice, Message: q.Message, Kind: q.kind, URL: q.URL, Schema: q.Schema, Terms: q.terms,
			Again: q.again, Problem: q.problem, AnswerID: q.answerID, Earlier: q.earlier,
		}
		if r.page != nil && q.again == kept.Unfit {
			shown.Typed = r.page.Status.Decision.Contents[q.Key]
		}
		pause.Questions = append(pause.Questions, shown)
	}
	place, err := r.Pages.Park(ctx, pause, r.place)
	switch {
	case err != nil:
		return *cmp.Or(otherwise, new(r.end(r.notParked(ctx, err)))) // which logs it either way
	case place.Parked == nil && r.token != "":
		return r.end(tell(textOtherFlow, nil))
	case place.Parked == nil:
		otherwise = nil
	}
	return step[R, Q]{wait: &atPage[R, Q]{Place: place, refusedUnseen: r.current.Unseen() != nil, otherwise: otherwise}}
}

// maxDescription is how many bytes of a tool's description a request keeps.
const maxDescription = 4 << 10

// toolForPage is empty for a tool that cannot be looked up, and for any other call.
func (r *round[R, Q]) toolForPage(ctx context.Context) parked.Tool {
	if r.tool == nil {
		// A page outlives a client that hangs up.
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), shelf.Timeout)
		defer cancel()
		tool, _ := r.exchange.Tool(limited)
		r.tool = &tool
	}
	shown := parked.Tool{Title: r.tool.Title, Description: text.Shorten(r.tool.Description, maxDescription)}
	shown.Defaults, shown.MoreDefaults = describe.Defaults(r.tool.InputSchema, r.call(ctx).Arguments)
	return shown
}

func (s *server[R, Q]) notParked(ctx context.Context, err error) error {
	const but = textNotRun + " It needs an approval, but "
	call := s.call(ctx)
	switch {
	case errors.Is(err, approval.ErrTooMany), errors.Is(err, approval.ErrTooManyForOthers):
		s.Guard.Fail(ctx, call, roundseal.CauseCallerLimit, fmt.Errorf("roundseal: %w", err))
		return tell(but+err.Error()+". Ask the user to answer or withdraw those first, or to let them expire.", err)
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
