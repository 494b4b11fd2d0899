package bank

import (
	"context"
	"fmt"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
)

// These messages are plain text. What a model or a person wrote goes in with %q, so
// that it can neither pass for the bank's words nor control a terminal.

// Inbox is where people find what waits for them, and their own requests.
func (r *Replica) Inbox() string { return r.config.URL + "/approve/" }

// notify tells the approvers of a new request.
func (r *Replica) notify(ctx context.Context, request approve.Request) error {
	if request.By == approve.ByCaller {
		return nil // the caller gets the link from their assistant
	}
	caller := r.config.DisplayName(ctx, *request.Call.Principal)
	return r.config.TellApprovers(ctx, fmt.Sprintf("%s asks to %s: %s", caller, summary(request), request.URL))
}

// answered tells the caller of a yes, a no or a withdrawal.
func (r *Replica) answered(ctx context.Context, request approve.Request, d roundseal.Decision) {
	text := "Your request to " + summary(request)
	switch {
	case d.Approver == nil: // the assistant refused the prompt to open the page
		text += " was canceled."
	case d.Verdict == roundseal.VerdictCanceled:
		text += " was withdrawn."
	default:
		text += fmt.Sprintf(" was %s by %s.", d.Verdict, r.config.DisplayName(ctx, *d.Approver))
	}
	if d.Comment != "" {
		text += fmt.Sprintf(" Their comment: %q", d.Comment)
	}
	if d.Verdict == roundseal.VerdictApproved {
		text += " It runs when your assistant calls again."
	}
	if err := r.config.TellCaller(ctx, *request.Call.Principal, text); err != nil {
		r.config.Logger.WarnContext(ctx, "the caller was not told of an answer", "decision", d.ID, "error", err)
	}
}

// Remind tells the approvers if anything waits. Call it now and then, on one replica.
func (r *Replica) Remind(ctx context.Context) error {
	waiting, err := r.pages.Pending(ctx)
	if err != nil || len(waiting) == 0 {
		return err
	}
	return r.config.TellApprovers(ctx, fmt.Sprintf("Still waiting: %d, the oldest to %s. See %s", len(waiting), summary(waiting[0]), r.Inbox()))
}

func summary(request approve.Request) string {
	var t Transfer
	if call := (gate.Call{Arguments: request.Call.Arguments}); request.Call.Target != "transfer" || call.Decode(&t) != nil {
		return fmt.Sprintf("call %q", request.Call.Target)
	}
	return fmt.Sprintf("send %d euros to %q", t.Euros, t.To)
}
