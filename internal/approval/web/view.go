package web

import (
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/history"
)

// A view is all that the template shows. It is a question if it has no Outcome and no List.
type view struct {
	Service string
	Outcome *outcome
	Warning string // what became of the answer just sent
	Next    *Anchor
	Ways    []Anchor // on from a sign-in
	List    *listing

	Label, Code string // tell the request from others
	Sheet       *sheet // nil if the question is not the reader's to see
	Tool        *toolNote
	Arguments   *panel
	Placed      bool // a question has the place for Arguments
	Facts       []fact
	Comment     string // that came with its no

	OfferGrant  *grantView
	Grant       *grantView // that its yes gave, while that lasts
	Withdrawing bool       // the reader may do that

	Inbox      string  // its path, if the page may lead there
	Waiting    int     // how many other requests are there, if the page tells that
	NextInLine *Anchor // the oldest of those

	Account     *account // render sets it
	OfferSwitch bool
}

// An Anchor is a link on a page.
type Anchor struct{ URL, Text string }

// A fact is a labelled value, and perhaps a remark of ours on it.
type fact struct {
	Label  string
	Value  template.HTML
	Remark string
}

// A toolNote is what a tool says of itself. A long one is folded.
type toolNote struct{ Description, Size string }

const maxUnfoldedNote = 240

// Wide reports whether the page has something that needs more room than a short form.
func (v view) Wide() bool {
	return v.Arguments != nil && v.Arguments.Wide || v.Sheet != nil && slices.ContainsFunc(v.Sheet.Questions, func(q *question) bool { return q.Previews != nil })
}

func (x *exchange) sheetOf(request *approval.Request) (*sheet, bool) {
	sheet, err := newSheet(request.Questions)
	if err != nil {
		x.fail(cannotShow, "a form's schema", err)
	}
	return sheet, err == nil
}

// show renders a request in the state that it is in, for someone who is no stranger to it.
func (x *exchange) show(request *approval.Request, role role, status approval.Status, warning warning) {
	var sheet *sheet
	if role == answerer {
		var ok bool
		if sheet, ok = x.sheetOf(request); !ok {
			return
		}
		if status.State == approval.Open {
			x.showOpen(request, sheet)
			return
		}
	}
	next := x.onwardOf(request, status)
	if next.instead && warning.text == "" {
		x.redirect(next.link, "")
		return
	}
	v := x.requestView(request, sheet)
	if decision := status.Decision; decision != nil {
		if v.Comment = decision.Comment; sheet != nil {
			sheet.recall(decision.Contents)
		}
		v.Facts = append(v.Facts, x.answerFacts(decision)...)
	}
	v.Warning = warning.text
	v.Withdrawing = x.madeBySelf(request) && (status.State == approval.Open || status.State == approval.Approved && warning != tooLateToWithdraw)
	code := x.addOutcome(&v, request, status, next)
	if warning.status == http.StatusForbidden || warning.text != "" && code == http.StatusOK {
		code = warning.status
	}
	x.addGrant(&v, request, status)
	x.addInbox(&v, request)
	x.render(x.w, code, v)
}

func (x *exchange) answerFacts(decision *parked.Decision) (facts []fact) {
	what := "Answered"
	if decision.Withdrawn {
		what = "Withdrawn"
	}
	if decision.Approver != nil {
		facts = append(facts, fact{Label: what + " by", Value: oneLine(x.nameOf(decision.Approver))})
	}
	return append(facts, fact{Label: what, Value: x.clock(decision.Time)})
}

func (x *exchange) showOpen(request *approval.Request, sheet *sheet) {
	code := http.StatusOK
	if x.r.URL.RawQuery == queryDraft {
		if draft := x.lot.Draft(x.r.Context(), request); draft != nil {
			sheet.fill(draft)
			code = http.StatusUnprocessableEntity
		}
	}
	x.render(x.w, code, x.openPage(request, sheet))
}

// openPage is openView with what only the request's own page has.
func (x *exchange) openPage(request *approval.Request, sheet *sheet) view {
	v := x.openView(request, sheet)
	v.OfferGrant, v.Withdrawing = offerOf(request), request.OthersAnswer() && x.madeBySelf(request)
	x.addInbox(&v, request)
	return v
}

// addOutcome says what has become of a request, and returns the HTTP status.
func (x *exchange) addOutcome(v *view, request *approval.Request, status approval.Status, next onward) (code int) {
	outcome, pending := outcomeOf(request, status, x.madeBySelf(request), next.link != "")
	switch v.Outcome = &outcome; {
	case next.link != "" && status.Again.Why != "":
		v.Next = &Anchor{x.path(next.link), "Open the new request"}
	case next.link != "":
		v.Next = &Anchor{x.path(next.link), "Open the next question"}
	case pending:
		v.Next = &Anchor{x.path(request.Link), "Check again"}
	}
	// A reload would take away what the page says of an answer just sent.
	if pending && v.Warning == "" && reloads(status) && x.site.expect(x, request.Link, approval.JustNow) {
		x.w.Header().Set("Refresh", strconv.Itoa(int(approval.JustNow.Seconds())))
	}
	switch {
	case showsExpiry(status.State):
		v.Facts = append(v.Facts, x.expiry(request))
	case status.State == approval.Taken:
		if round := status.Round; status.Again.Why == "" && !request.EndsOn(status.Decision) && round.EndedAtMs != 0 && (round.State == history.Finished || round.State == history.Failed) {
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
			q.Notice = strings.TrimSpace(history.Notice(q.Earlier, x.lot.RecallEarlier(x.r.Context(), request, q.Question), x.site.Zone()) + " " + q.Problem)
		}
		if said := q.Earlier.Said; said != (kept.Said{}) {
			if q.LastNo = (&lastNo{Comment: said.Comment, Withdrawn: q.Earlier.Withdrawn}); said.Subject != "" {
				q.LastNo.By = x.nameOf(&parked.Person{Issuer: said.Issuer, Subject: said.Subject})
			}
		}
	}
	v := x.requestView(request, sheet)
	v.Facts = append(v.Facts, x.expiry(request))
	return v
}

var targetLabels = map[string]string{"tools/call": "Tool", "prompts/get": "Prompt", "resources/read": "Resource"}

// requestView has no question if sheet is nil.
func (x *exchange) requestView(request *approval.Request, sheet *sheet) view {
	subject := request.Subject()
	v := view{
		Label: labelOf(request, subject.Tree()), Code: codeOf(request),
		Sheet: sheet, Placed: sheet != nil && sheet.word(subject), Arguments: argumentsOf(subject.Tree(), request.Tool),
	}
	if description := strings.TrimSpace(request.Tool.Description); description != "" {
		if v.Tool = (&toolNote{Description: description}); len(description) > maxUnfoldedNote {
			v.Tool.Size = describe.Counted(utf8.RuneCountInString(description), "character")
		}
	}
	if request.Scope != "" {
		v.Facts = append(v.Facts, fact{Label: "Scope", Value: oneLine(request.Scope)})
	}
	v.Facts = append(v.Facts, fact{Label: targetLabels[request.Method], Value: oneLine(request.Target)})
	if request.Trimmed {
		v.Facts = append(v.Facts, fact{Label: "Details", Value: "Too large to keep after the answer was used"})
	}
	v.Facts = append(v.Facts, x.caller(request))
	return v
}

func (x *exchange) caller(request *approval.Request) fact {
	caller := fact{Label: "Requested by", Value: "An assistant on this computer"}
	if request.Caller != nil {
		caller.Value = oneLine(x.nameOf(request.Caller))
		if request.Caller.Client != "" {
			caller.Remark = "through " + request.Caller.Client
		}
	}
	return caller
}

// showsExpiry reports whether the deadline is, or was, what ends a request in this state.
func showsExpiry(state approval.State) bool {
	return state == approval.Open || state == approval.Approved || state == approval.Lapsed || state == approval.Expired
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

func (h *handler) clock(t time.Time) template.HTML {
	return oneLine(t.In(h.site.Zone()).Format("2 Jan 2006, 15:04 MST"))
}
