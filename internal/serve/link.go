package serve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// A client gets a page's link once: in a prompt to open it, or else in the text
// for the model. The prompt has no token, since its answer allows nothing.

// promptKey is the key of that prompt.
const promptKey = "roundseal.page"

// stillUnanswered is the status with which a call ends in the text that has the link.
var stillUnanswered = approval.Status{State: approval.Open}

// prompts reports whether the client can be prompted to open a link.
func (c Client) prompts() bool {
	return c.refuse(URL) == nil && !c.InTask && !c.habits().reusesAnswers
}

// refusesPrompt reports whether the request is a new client's refusal of the prompt.
func (s *server[R, Q]) refusesPrompt() bool {
	answer, given := s.exchange.Answers()[promptKey]
	return given && journal.ParseAnswer(answer).Refused() && s.Pages.Site().Offer("") != ""
}

// handOver sees that the client has the link of an open request, and waits for the
// click unless the person cannot have seen that yet. It may return a step to take instead.
func (s *server[R, Q]) handOver(ctx context.Context, at *atPage[R, Q], request *approval.Request, url string) (approval.Status, *step[R, Q]) {
	client := s.exchange.Client(ctx)
	answer, sent, arrived := s.exchange.Answers()[promptKey], at.PromptedAt, s.arrived
	if at.Parked != nil {
		if at.refusedUnseen || !client.prompts() {
			return stillUnanswered, nil
		}
		prompt := s.exchange.Identify(s.exchange.Question(Elicitation{Key: promptKey, Message: textPrompt(request.By(), at.Approved(ctx, 1) != nil), URL: url}), rand.Text())
		if !client.Old {
			if client.habits().refusesUnseen {
				at.NotePrompt(ctx)
			}
			return stillUnanswered, &step[R, Q]{reply: Reply[R, Q]{Paused: true, Private: true, Questions: map[string]Q{promptKey: prompt}}}
		}
		var status approval.Status
		sent = time.Now()
		if status, answer = s.promptOldClient(ctx, request, prompt); status.State != approval.Open || answer == nil {
			return status, nil
		}
		arrived, s.wait.ends = time.Now(), time.Time{} // the client has just shown that it is still there
	}
	switch said := journal.ParseAnswer(answer); {
	case said.Action == "" || said.Action == journal.Accept:
		return s.Pages.Await(ctx, request, s.waitUntil(ctx, at.Place)), nil
	case said.Refused() && client.refusedInPerson(sent, arrived) && !request.OthersAnswer():
		return s.cancel(ctx, at.Place, request)
	}
	return stillUnanswered, nil
}

// refusedInPerson reports whether a refusal of the prompt is taken for the user's.
// In doubt it is not, since the link then only goes in the text.
func (c Client) refusedInPerson(sent, arrived time.Time) bool {
	return c.prompts() && (!c.habits().refusesUnseen || !sent.IsZero() && arrived.Sub(sent) > readingTime)
}

// cancel makes a refused prompt the request's no, unless a click came first.
func (s *server[R, Q]) cancel(ctx context.Context, place *approval.Place, request *approval.Request) (status approval.Status, _ *step[R, Q]) {
	_, err := s.Pages.Decide(ctx, request, parked.Decision{Canceled: true})
	if place.Parked = nil; err == nil {
		_, status, err = s.Pages.Collect(ctx, place)
	}
	if err != nil {
		s.Guard.Fail(ctx, s.call(ctx), roundseal.CauseStore, err)
	}
	if err != nil || status.Decision == nil {
		return status, new(s.end(tell(textPromptRefused, asking.ErrCanceled)))
	}
	return status, nil
}

// promptOldClient offers the link, until the client answers that or the page is answered.
func (s *server[R, Q]) promptOldClient(ctx context.Context, request *approval.Request, prompt Q) (_ approval.Status, answer json.RawMessage) {
	ctx, stop := context.WithCancel(ctx)
	status := make(chan approval.Status, 1)
	go func() {
		defer stop()
		status <- s.Pages.Await(ctx, request, request.ExpiresAt)
	}()
	if sent, err := s.exchange.Send(ctx, prompt); err == nil {
		answer, _ = json.Marshal(sent) // one that fails is no answer
	}
	stop()
	return <-status, answer
}
