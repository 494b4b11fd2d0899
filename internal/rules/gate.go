package rules

import (
	"context"
	"errors"
	"time"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/describe"
)

// errDenied leaves the rule out, or a model could look for arguments that slip past its condition.
var errDenied = errors.New("The action has not run. The user has set a rule that denies this call. " + //nolint:staticcheck // it is a text for the model
	"Do not retry it, and do not try to do the same in another way. Tell the user that a --deny rule of roundseal wrap denied it.")

// destructiveKey is that of the question which no --ask rule asks.
const destructiveKey = "destructive"

// A Gate acts on rules.
type Gate struct {
	Rules    Set
	OnPage   bool          // only a page can answer
	GrantFor time.Duration // if set, that page offers a grant

	// Denied is told of each call that is denied, and by which rules.
	Denied func(gate.Call, Set)
}

// Check is a [gate.Rule].
func (g Gate) Check(ctx context.Context, call gate.Call) error {
	v := g.Rules.judge(call)
	switch v.action {
	case Allow:
		return nil
	case Deny:
		g.Denied(call, v.by)
		return errDenied
	}
	if describe.TooLarge(call.Arguments, asking.MaxShownMessage) {
		return asking.ErrTooLarge
	}
	q := g.question(call, v)
	if g.OnPage || g.GrantFor > 0 {
		return q.Require(ctx)
	}
	return ask.Require(ctx, q.Key, q.Message)
}

func (g Gate) question(call gate.Call, v verdict) approve.Question {
	q := approve.Question{Key: destructiveKey, Message: call.Describe(), By: approve.ByCaller, GrantFor: g.GrantFor}
	if v.by != nil { // so that a grant covers only what the same rules ask about
		q.Key, q.Message = v.by.String(), q.Message+"\nAsked by "+v.by.String()+"."
	}
	if v.unjudged != nil {
		q.Key, q.GrantFor = "cannot be judged by "+v.unjudged.String(), 0
		q.Message += "\nThese arguments " + q.Key + "."
	}
	return q
}
