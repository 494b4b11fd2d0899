package asktest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/serve"
)

// A user gives the script's answers, in the client and on pages. It is the
// [approval.Site] of those, so that a test needs no browser and no listener.
type user struct {
	pages  *approval.Lot
	unused []Answer
	asked  []Question
	rounds int

	stuck     error // why a page got no answer
	dismissed error // set if the script did that to a page, which can only be declined
}

// answer takes an answer for each question of one pause.
func (u *user) answer(questions []serve.Elicitation) (map[string]journal.Answer, error) {
	u.rounds++
	for _, q := range questions {
		u.asked = append(u.asked, Question{Round: u.rounds, Key: q.Key, Message: q.Message, Schema: slices.Clone(q.Schema), URL: q.URL})
	}
	answers := map[string]journal.Answer{}
	for _, q := range questions {
		i := slices.IndexFunc(u.unused, func(a Answer) bool { return a.key == q.Key })
		if i < 0 {
			return nil, fmt.Errorf("asktest: no answer is left for %q (%q); a question comes again if it changed or its answer did not fit", q.Key, q.Message)
		}
		content, err := json.Marshal(u.unused[i].content)
		if err != nil {
			return nil, fmt.Errorf("asktest: the answer for %q: %w", q.Key, err)
		}
		answer := journal.Answer{Action: u.unused[i].action, Content: content}
		if answer.Empty() { // the user filled in nothing, which is not a client that cannot show fields
			answer.Content = json.RawMessage(`{"":null}`)
		}
		answers[q.Key], u.unused = answer, slices.Delete(u.unused, i, i+1)
	}
	return answers, nil
}

// Announce answers a page as soon as it opens. Its two buttons answer all its questions.
func (u *user) Announce(ctx context.Context, _ *approval.Place, request *approval.Request) error {
	var questions []serve.Elicitation
	for _, q := range request.Questions {
		questions = append(questions, serve.Elicitation{Key: q.Key, Message: serve.WithNotice(q.Notice, q.Message), URL: q.URL, Schema: q.Schema})
	}
	answers, err := u.answer(questions)
	if terms := request.Questions[0].Terms; terms != nil { // which is alone on its page
		asked := &u.asked[len(u.asked)-1]
		asked.By = map[parked.By]approve.By{parked.ByCaller: approve.ByCaller, parked.BySecondPerson: approve.BySecondPerson}[terms.By]
		asked.GrantFor = terms.GrantFor
		for _, preview := range terms.Previews {
			asked.Previews = append(asked.Previews, approve.Preview{Title: preview.Title, Text: string(preview.Text)})
		}
	}
	if u.stuck = err; err != nil {
		return err
	}
	decision := parked.Decision{Accepted: true, Contents: map[string]json.RawMessage{}}
	for _, q := range request.Questions {
		action := answers[q.Key].Action
		if q.Kind != "" {
			action = answers[q.Key].AsConfirmation()
		}
		if action != journal.Accept && action != journal.Decline {
			u.dismissed = asking.ErrCanceled
		}
		decision.Accepted, decision.Contents[q.Key] = decision.Accepted && action == journal.Accept, answers[q.Key].Content
	}
	_, u.stuck = u.pages.Decide(ctx, request, decision)
	return u.stuck
}

func (*user) Answered(context.Context, *approval.Request, *parked.Decision) {}

func (*user) Whose(string) (list, grants string)       { return "", "" }
func (*user) InInbox(string) bool                      { return false }
func (*user) Name() string                             { return "asktest" }
func (*user) Admits(*roundseal.Principal) bool         { return true }
func (*user) Offer(string) string                      { return "" }
func (*user) Announces() bool                          { return true }
func (*user) HasAllow() bool                           { return true }
func (*user) AwaitTab(context.Context, string, func()) {}
func (*user) Zone() *time.Location                     { return time.UTC }
