package web

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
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

func (x *exchange) sheetOf(request *approval.Request) (*sheet, bool) {
	sheet, err := newSheet(request.Questions)
	if err != nil {
		x.fail(cannotShow, "a form's schema", err)
	}
	return sheet, err == nil
}

// show renders a request in the state that it is in. A warning says why the answer
// just sent was not used.
func (x *exchange) show(request *approval.Request, status approval.Status, warning string) {
	sheet, ok := x.sheetOf(request)
	if !ok {
		return
	}
	if status.State == approval.Open {
		x.render(x.w, http.StatusOK, x.openView(request, sheet))
		return
	}
	v := x.requestView(request, sheet)
	if decision := status.Decision; decision != nil {
		sheet.recall(decision.Contents)
		if decision.Approver != nil {
			v.Facts = append(v.Facts, fact{Label: "Answered by", Value: x.nameOf(decision.Approver)})
		}
		v.Facts = append(v.Facts, fact{Label: "Answered", Value: x.clock(decision.Time)})
	}
	code := x.addOutcome(&v, request, status)
	if v.Warning = warning; warning != "" && code == http.StatusOK {
		code = http.StatusConflict
	}
	x.render(x.w, code, v)
}

// addOutcome says what became of a request that is no longer open, and returns the HTTP status.
func (x *exchange) addOutcome(v *view, request *approval.Request, status approval.Status) (code int) {
	outcome, pending := outcomeOf(request, status, x.person == nil || request.IsCaller(*x.person))
	if v.Outcome = &outcome; pending {
		v.Next = &anchor{x.path(request.Link), "Check again"}
	}
	// A reload would take away what the page says of an answer just sent.
	if pending && x.r.Method != http.MethodPost && reloads(status) && x.site.expect(x, request.Link, approval.JustNow) {
		x.w.Header().Set("Refresh", strconv.Itoa(int(approval.JustNow.Seconds())))
	}
	switch status.State {
	case approval.Approved, approval.Lapsed, approval.Expired:
		v.Facts = append(v.Facts, x.expiry(request))
	case approval.Taken:
		if round := status.Round; !request.EndsOn(status.Decision) && round.EndedAtMs != 0 && (round.State == history.Finished || round.State == history.Failed) {
			v.Facts = append(v.Facts, fact{Label: "Ended", Value: x.clock(round.At)})
		}
	}
	if status.State == approval.Expired || status.State == approval.Lost {
		return http.StatusGone
	}
	return http.StatusOK
}

func (x *exchange) openView(request *approval.Request, sheet *sheet) view {
	for _, q := range sheet.Questions {
		if q.Earlier != (journal.Earlier{}) { // that call may have ended since the request was made
			q.Notice = history.Notice(q.Earlier, x.lot.RecallEarlier(x.r.Context(), request, q.Question), x.site.Zone())
		}
	}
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
	v := view{Sheet: sheet, Arguments: argumentsOf(request), Account: x.account()}
	if request.Scope != "" {
		v.Facts = append(v.Facts, fact{Label: "Scope", Value: oneLine(request.Scope)})
	}
	v.Facts = append(v.Facts, fact{Label: targetLabels[request.Method], Value: oneLine(request.Target)})
	if request.Trimmed {
		v.Facts = append(v.Facts, fact{Label: "Arguments", Value: "Too large to keep after the answer was used"})
	}
	v.Facts = append(v.Facts, caller)
	return v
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

func (h *handler) clock(t time.Time) string {
	return t.In(h.site.Zone()).Format("2 Jan 2006, 15:04 MST")
}
