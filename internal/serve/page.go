package serve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/form"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
)

const (
	// lookupTimeout bounds a read of the store that the call can do without.
	lookupTimeout = time.Second

	shortWait = 4 * time.Second  // some clients give up on a call after 5
	longWait  = 25 * time.Second // many proxies after 30

	// promptKey is the key of the one prompt that offers a page's link.
	promptKey = "roundseal.page"
)

// waiting is a call that is parked.
type waiting struct {
	*approval.Place
	questions []parked.Question // if it was parked just now
	url       string            // empty for a local page, whose link the client never gets
}

func fitsAPage(questions []question) bool {
	for _, q := range questions {
		if _, err := form.Parse(q.Schema); err != nil || q.needs.method() != Elicit {
			return false
		}
	}
	return len(questions) > 0
}

// checkCanPark returns refusal, if the client has earned one, for a caller that may not park.
func (s *server[R, Q]) checkCanPark(ctx context.Context, refusal *Error) error {
	call := s.call(ctx)
	if s.Pages.Admits(call.Principal) {
		return nil
	}
	err := errors.New("roundseal: this call needs an approval page, but its caller is anonymous or has no subject, so anyone could collect the answer: " +
		"set the adapter's Options.Principal or, for a stdio server, use approve.Local")
	s.Guard.Fail(ctx, call, roundseal.CauseNoSubject, err)
	if refusal != nil {
		return refusal
	}
	return Opaque(err)
}

// findParked returns nil if the call is not parked, or the store cannot say in time.
func (s *server[R, Q]) findParked(ctx context.Context) *waiting {
	call := s.call(ctx)
	if !s.Pages.Admits(call.Principal) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	place, err := s.Pages.Find(limited, call)
	if err != nil {
		s.Guard.Fail(ctx, call, roundseal.CauseStore, err)
	}
	if place == nil {
		return nil
	}
	return &waiting{Place: place}
}

// park stores a sealed pause.
func (r *round[R, Q]) park(ctx context.Context, token string, questions []question) step[R, Q] {
	shown := make([]parked.Question, len(questions))
	for i, q := range questions {
		shown[i] = parked.Question{Key: q.Key, Notice: q.notice, Message: q.Message, Kind: q.kind, URL: q.URL, Schema: q.Schema}
		if r.page != nil && q.notice != "" {
			shown[i].Typed = r.page.decision.Contents[q.Key]
		}
	}
	previous := ""
	if r.page != nil {
		previous = r.page.request.Link
	}
	call := r.call(ctx)
	// The earlier answers are in this token alone, so a client that hangs up must not lose it.
	place, err := r.Pages.Park(context.WithoutCancel(ctx), call, r.guarded, token, shown, previous)
	switch {
	case errors.Is(err, approval.ErrTooMany):
		r.Guard.Fail(ctx, call, roundseal.CauseCallerLimit, fmt.Errorf("roundseal: %w", err))
		return r.end(tell(textNotRun+" It needs an approval, but "+err.Error()+". Ask the user to answer those first, or to let them expire.", err))
	case errors.Is(err, approval.ErrTooLarge):
		r.Guard.Fail(ctx, call, roundseal.CauseTooLarge, fmt.Errorf("roundseal: a call cannot be approved: %w", err))
		return r.end(tell(textNotRun+" It needs an approval, but "+err.Error()+". Split it into smaller calls.", err))
	case err != nil:
		r.Guard.Fail(ctx, call, roundseal.CauseStore, err)
		return r.end(Opaque(err))
	case !place.New && r.token != "":
		return r.end(tell(textOtherFlow, nil))
	}
	return step[R, Q]{wait: &waiting{Place: place, questions: shown}}
}

// stillWaiting returns the text for a call whose page has no answer yet.
func (s *server[R, Q]) stillWaiting(at *waiting, questions []parked.Question) *Error {
	text := textLocalWaiting
	if !s.Pages.Terms().Local {
		at.url, _ = s.Pages.Site().URL(at.Link) // only a local one can fail
		text = textLink(at.url)
	}
	if at.Others {
		text += textOthers
	}
	for _, q := range questions {
		// A page's reply is never repeated, so this is how the model learns of one that was
		// lost. A form's notice may quote what was typed, and is not the model's to read.
		if q.Kind != "" && strings.HasPrefix(q.Notice, textAlreadyStart) {
			return tell(text+"\nTell the user about an earlier call, too: "+q.Notice, nil)
		}
	}
	return tell(text, nil)
}

// awaitPage returns the ticket of a parked call once its page is answered, or
// else what the client gets.
func (s *server[R, Q]) awaitPage(ctx context.Context, at *waiting) step[R, Q] {
	call, place := s.call(ctx), at.Place
	request, decision, err := s.Pages.Open(ctx, place.Link)
	if err != nil { // it is known to be parked, so going on as new could skip a no
		s.Guard.Fail(ctx, call, roundseal.CauseStore, err)
		return s.end(Opaque(err))
	}
	if request == nil {
		s.forget(ctx, place.Link)
		return s.end(tell(textRequestGone, nil))
	}
	if decision == nil {
		if s.Pages.Terms().Local && s.waitEnds.IsZero() { // the wait for a browser to open counts too
			s.waitEnds = time.Now().Add(longWait)
		}
		if err := s.Pages.Announce(ctx, call.Principal, place, request); err != nil {
			s.Guard.Fail(ctx, call, roundseal.CauseNotify, fmt.Errorf("roundseal: an approval request was not passed on, and the next call tries again: %w", err))
			return s.end(tell(textNotAnnounced(s.Pages.Terms().Local), err))
		}
		unanswered := s.stillWaiting(at, request.Questions)
		patience, prompt := s.offerLink(ctx, at, request)
		if prompt.Paused {
			return step[R, Q]{reply: prompt}
		}
		if s.waitEnds.IsZero() { // all the pages of one request share one wait
			s.waitEnds = time.Now().Add(patience)
		}
		if patience > 0 {
			decision = s.Pages.Await(ctx, request, s.waitEnds)
		}
		if decision == nil && request.Expired() {
			return s.end(tell(textRequestGone, nil))
		} else if decision == nil {
			return s.end(unanswered)
		}
	}
	if !decision.TakenAt.IsZero() {
		return s.end(s.alreadyPickedUp(ctx, request, decision))
	}
	return step[R, Q]{admit: &ticket{token: request.Token, answers: request.Answers(decision), own: true, page: &collected{request, decision}}}
}

// offerLink prompts a client that can open links, once. It returns how long to
// wait for the page, or a prompt that must go out in the result.
func (s *server[R, Q]) offerLink(ctx context.Context, at *waiting, request *approval.Request) (patience time.Duration, prompt Reply[R, Q]) {
	client := s.exchange.Client(ctx)
	opensLinks := client.refuse(URL) == nil
	answer := s.exchange.Answers()[promptKey]
	switch {
	case s.Pages.Terms().Local:
		return longWait, prompt
	case !opensLinks && at.New:
		return 0, prompt
	case !opensLinks:
		return shortWait, prompt
	case at.New:
		message := textPrompt
		if at.Others {
			message += textPromptOthers
		}
		q := s.exchange.Question(Elicitation{Key: promptKey, Message: message, URL: at.url})
		if !client.Old {
			return 0, Reply[R, Q]{Paused: true, Private: true, Questions: map[string]Q{promptKey: q}}
		}
		limited, cancel := context.WithDeadline(ctx, request.ExpiresAt)
		defer cancel()
		sent, err := s.exchange.Send(limited, q, rand.Text())
		if err != nil {
			return 0, prompt
		}
		answer, _ = json.Marshal(sent) // one that fails is no answer
		s.waitEnds = time.Time{}       // the client has just shown that it is still there
	}
	if action := journal.ParseAnswer(answer).Action; action != "" && action != journal.Accept {
		return 0, prompt
	}
	return longWait, prompt
}
