package serve

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// route says whether a pause goes to a page, or why it can go nowhere.
func (r *round[R, Q]) route(ctx context.Context, client Client, d draft[R, Q]) (toPage bool, _ error) {
	var needs Capabilities
	var onlyPage, secondPerson, tooLong, clientFailed bool
	for _, q := range d.questions {
		needs |= client.needs(q.needs, q.Elicitation)
		onlyPage = onlyPage || q.kind == journal.Approve
		secondPerson = secondPerson || q.terms != nil && q.terms.By == parked.BySecondPerson
		tooLong = tooLong || q.kind.Required() && utf8.RuneCountInString(q.Message) > asking.MaxShownMessage
		clientFailed = clientFailed || r.current.NeedsPage(q.Key)
	}
	refusal := client.refuse(needs)
	wanted := onlyPage || tooLong || clientFailed || refusal != nil || r.OnlyPages() || client.InTask ||
		client.habits().reusesAnswers && r.couldPark(ctx, d.questions)
	switch {
	case secondPerson && r.Pages != nil && !r.Pages.Site().HasAllow():
		return false, r.misuse(ctx, errors.New("roundseal: approve.BySecondPerson needs pages that know who may approve: make them with approve.New, and set Options.Allow"))
	case wanted && r.Pages != nil && fitsAPage(d.questions):
		return true, r.checkCanPark(ctx, refusal)
	case r.OnlyPages() && needs&(Form|URL) != 0:
		return false, r.FitsNoPage(ctx, r.call(ctx))
	case onlyPage:
		return false, r.misuse(ctx, errors.New("roundseal: approve.Require needs approval pages, and so does approve.Question: set the adapter's Options.Pages"))
	case tooLong:
		r.Guard.Fail(ctx, r.call(ctx), roundseal.CauseTooLarge,
			fmt.Errorf("roundseal: the message of a Require is over %d characters, which only an approval page shows: set the adapter's Options.Pages", asking.MaxShownMessage))
		return false, tell(textTooLong, nil)
	case refusal != nil:
		return false, r.cannotAsk(ctx, r.call(ctx), refusal)
	}
	return false, nil
}

// FitsNoPage ends a call under Always whose question would have to go to the
// client, since a dishonest client could choose to be asked that way.
func (s *Setup) FitsNoPage(ctx context.Context, call roundseal.Call) *Error {
	s.Guard.Fail(ctx, call, roundseal.CauseCannotAsk, errors.New("roundseal: Always is set, but a hand-written elicitation cannot go to a page, "+
		"because it is not a flat form, comes with sampling or roots, or is for an old client on go-sdk: ask with package ask"))
	return tell(textOnlyPages, nil)
}

// cannotAsk logs and counts a refusal of a client.
func (s *Setup) cannotAsk(ctx context.Context, call roundseal.Call, refusal *Error) *Error {
	mend := "with approval pages (Options.Pages), any client can be asked"
	if s.Pages != nil {
		mend = "no page can stand in for sampling, roots, a nested schema or, on go-sdk, an old client's hand-written pause"
	}
	s.Guard.Fail(ctx, call, roundseal.CauseCannotAsk, fmt.Errorf("roundseal: the client cannot be asked, and was told: %s %s (%s)", refusal.Message, refusal.Data, mend))
	return refusal
}
