package web

import (
	"fmt"
	"net/http"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// A view is all that the template shows. It is a question if it has no Outcome.
type view struct {
	Service string
	Outcome *outcome
	Warning string // what became of the answer just sent
	Next    *anchor

	Sheet     *sheet
	Arguments []argument
	Facts     []fact

	Account     *account
	OfferSwitch bool
}

type anchor struct{ URL, Text string }

// A fact is a labelled value, and perhaps a remark of ours on it.
type fact struct{ Label, Value, Remark string }

// show renders a request in the state that it is in.
func (x *exchange) show(status int, request *approval.Request, decision *parked.Decision, warning string) {
	sheet, err := newSheet(request.Questions)
	if err != nil {
		x.fail(cannotShow, "a form's schema", err)
		return
	}
	if decision == nil && !request.Expired() {
		x.render(x.w, status, x.openView(request, sheet))
		return
	}
	outcome, pending := outcomeOf(request, decision, x.person == nil || request.IsCaller(*x.person))
	v := x.requestView(request, sheet)
	v.Outcome, v.Warning = &outcome, warning
	if pending {
		v.Next = &anchor{x.path(request.Link), "Check again"}
	}
	if decision == nil {
		status = http.StatusGone
	} else {
		sheet.recall(decision.Contents)
		if decision.Approver != nil {
			v.Facts = append(v.Facts, fact{Label: "Answered by", Value: x.nameOf(decision.Approver)})
		}
		v.Facts = append(v.Facts, fact{Label: "Answered", Value: x.clock(decision.Time)})
	}
	if decision == nil || decision.Accepted && decision.TakenAt.IsZero() {
		v.Facts = append(v.Facts, x.expiry(request))
	}
	x.render(x.w, status, v)
}

func (x *exchange) openView(request *approval.Request, sheet *sheet) view {
	v := x.requestView(request, sheet)
	v.Facts = append(v.Facts, x.expiry(request))
	return v
}

var targetLabels = map[string]string{"tools/call": "Tool", "prompts/get": "Prompt", "resources/read": "Resource"}

func (x *exchange) requestView(request *approval.Request, sheet *sheet) view {
	sheet.word(request)
	caller := fact{Label: "Requested by", Value: "An assistant on this computer"}
	if request.Caller != nil {
		caller.Value = x.nameOf(request.Caller)
		if request.Caller.Client != "" {
			caller.Remark = "through " + oneLine(request.Caller.Client)
		}
	}
	return view{
		Sheet: sheet, Arguments: argumentsOf(request), Account: x.account(),
		Facts: []fact{{Label: targetLabels[request.Method], Value: oneLine(request.Target)}, caller},
	}
}

// nameOf adds the name that the person at the browser knows themselves by, or
// the issuer of someone from elsewhere, whose subject may mean another person here.
func (x *exchange) nameOf(who *parked.Person) string {
	name := who.Subject
	switch {
	case x.person == nil:
	case who.Issuer != x.person.Issuer && who.Issuer != "":
		name += " at " + who.Issuer
	case who.Issuer == x.person.Issuer && who.Subject == x.person.Subject && x.visitor.Name != "":
		name = x.visitor.Name
	}
	return oneLine(name)
}

func (x *exchange) expiry(request *approval.Request) fact {
	left := time.Until(request.ExpiresAt)
	expiry := fact{Label: "Expires", Value: x.clock(request.ExpiresAt)}
	switch {
	case left <= 0:
		expiry.Label = "Expired"
	case left < 2*time.Minute:
		expiry.Remark = "in less than 2 minutes"
	case left < 2*time.Hour:
		expiry.Remark = fmt.Sprintf("in about %.0f minutes", left.Minutes())
	case left < 48*time.Hour:
		expiry.Remark = fmt.Sprintf("in about %.0f hours", left.Hours())
	default:
		expiry.Remark = fmt.Sprintf("in about %.0f days", left.Hours()/24)
	}
	return expiry
}

// clock uses the machine's zone only where that is the person's.
func (h *Handler) clock(t time.Time) string {
	if t = t.UTC(); h.lot.Terms().Local {
		t = t.Local()
	}
	return t.Format("2 Jan 2006, 15:04 MST")
}
