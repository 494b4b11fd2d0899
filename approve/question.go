package approve

import (
	"context"
	"fmt"
	"time"

	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// A Question is a [Require] that can also show what the action would do, say who
// answers, and offer a grant. Only a page can answer it, and the yes is bound to all of it.
type Question struct {
	Key, Message string
	Previews     []Preview // what the action would do
	By           By        // who answers

	// GrantFor, if set, gives the page a third button, for a grant: a yes that also lets
	// this caller pass the question with this Key, for this tool and with any arguments,
	// for that long. Nobody sees those calls, but each is audited. It needs [ByCaller].
	GrantFor time.Duration
}

// A Preview shows what an action would do to the world as it is now, such as a dry
// run's output, a plan or a diff. The page shows Text whole, as plain text in a
// monospace block. Neither the client nor the model gets it.
type Preview struct{ Title, Text string }

// By says who answers a [Question].
type By int

const (
	// ByAllow is as for [Require]: whom Options.Allow accepts or, without one, the caller.
	ByAllow By = iota

	// ByCaller is the caller. Options.Allow is not asked.
	ByCaller

	// BySecondPerson is whom Options.Allow accepts, and never anyone with the caller's
	// subject. So SignIn must give a person the subject that their calls have. Without
	// Allow, and on [Local] pages, the call fails.
	BySecondPerson
)

// stored has the names under which each By is kept.
var stored = []parked.By{ByAllow: parked.ByAllow, ByCaller: parked.ByCaller, BySecondPerson: parked.BySecondPerson}

// Require asks q, and returns nil once it has a yes, or a grant covers it. Any other
// answer ends the call.
//
// Compute the previews afresh in every round, and never keep them in an ask.Memo.
// If q has changed since the yes, it is asked again with a notice that says so, and
// the third change in a row ends the call. So leave out what differs in every run,
// such as a time, and act only after the call's last question, or the action itself
// would change them. The arguments, the message and the previews share a page's 1 MiB.
func (q Question) Require(ctx context.Context) error {
	if q.By < 0 || int(q.By) >= len(stored) {
		return fmt.Errorf("approve: question %.100q has an unknown By: use ByAllow, ByCaller or BySecondPerson", q.Key)
	}
	if q.GrantFor < 0 || q.GrantFor > 0 && q.By != ByCaller {
		return fmt.Errorf("approve: question %.100q has a GrantFor that is negative, or is not ByCaller: only callers can give a grant, to themselves, so set By to ByCaller or leave GrantFor out", q.Key)
	}
	terms := parked.Terms{By: stored[q.By], GrantFor: q.GrantFor}
	for _, preview := range q.Previews {
		terms.Previews = append(terms.Previews, parked.Preview{Title: preview.Title, Text: []byte(preview.Text)})
	}
	return asking.Approve(ctx, q.Key, q.Message, terms)
}
