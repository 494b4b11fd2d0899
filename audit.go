package roundseal

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/roundseal/roundseal/internal/panics"
)

// A Decision is one yes or no to a Confirm or a Require, for [Config.Audit].
type Decision struct {
	// ID is unique to the question shown, or to a grant's use. If a call's outcome
	// is unknown, the log has the ID of each yes that it rested on.
	ID string

	Time time.Time // of the click on a page, and otherwise of the report or of a grant's use
	Call Call      // with no Token

	// Key and Message are the question's. For a no that came through the client,
	// Message is cut to 1,024 bytes.
	Key, Message string

	Verdict  Verdict
	OnPage   bool       // it was given on an approval page, and not through the client
	Approver *Principal // who was signed in at the page, or nil

	// Comment is what the person wrote with a no on a page, in at most 500 characters.
	// It is a stranger's text, so escape it wherever you show it.
	Comment string

	// GrantID is set if nobody was asked, because a grant allowed the call: see
	// approve.Question.GrantFor. It is the ID of the yes that gave the grant, and
	// Approver is then who gave that yes.
	GrantID string
}

// A Verdict is what a [Decision] says.
type Verdict string

// The verdicts of a [Decision]. VerdictCanceled with OnPage set is a withdrawal.
const (
	VerdictApproved Verdict = "approved"
	VerdictDeclined Verdict = "declined"
	VerdictCanceled Verdict = "canceled" // dismissed, withdrawn, or answered with neither yes nor no
)

// Audits is for adapters. It reports whether [Config.Audit] is set.
func (g *Guard) Audits() bool { return g.config.Audit != nil }

// Audit is for adapters. It gives d to [Config.Audit], if that is set, and counts
// it. After an error, which it has logged, a yes must not count.
func (g *Guard) Audit(ctx context.Context, d Decision) error {
	err := g.record(ctx, d)
	if err != nil {
		g.Fail(ctx, d.Call, CauseAudit, fmt.Errorf("roundseal: Config.Audit failed on decision %s (%s): %w", d.ID, d.Verdict, err))
	}
	if err == nil || d.Verdict != VerdictApproved && !d.OnPage { // a page's no is reported again
		g.report(ctx, d.Call, Event{Outcome: OutcomeDecided, Method: d.Call.Method, Verdict: d.Verdict, OnPage: d.OnPage}, nil)
	}
	return err
}

// auditTimeout ends the context of Config.Audit, which the client cannot.
const auditTimeout = 10 * time.Second

func (g *Guard) record(ctx context.Context, d Decision) (err error) {
	if g.config.Audit == nil {
		return nil
	}
	defer panics.Catch(&err, "it")
	// Hanging up must not keep a decision off the record.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), auditTimeout)
	defer cancel()
	d.Call.Token, d.Call.Arguments = "", bytes.Clone(d.Call.Arguments)
	d.Call.Principal, d.Approver = clonePrincipal(d.Call.Principal), clonePrincipal(d.Approver)
	return g.config.Audit(ctx, d)
}
