package web

import (
	"cmp"
	"context"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
)

// maxWhole is the most bytes of arguments and questions that the inbox shows of one request.
const maxWhole = 4 << 10

// A row is a request as the inbox lists it. It has only what the request's own page would show.
type row struct {
	Link, Path, Code string
	Heading, Label   string // the question's first line, and the first arguments
	Facts            []fact
	Comment          string

	Outcome *outcome // nil while it waits for the reader
	Whole   *view    // set if it can be ticked
	Warning string   // what became of the answer just sent

	state approval.State
	own   bool
}

// fitsInbox reports whether request is only confirmations, and short enough to be shown whole among others.
func fitsInbox(request *approval.Request) bool {
	return !needsCheck(request) && request.ShownSize() <= maxWhole
}

// look returns a request and the reader's role, or why they cannot have it. Allow has this long.
func (x *exchange) look(link string, patience time.Duration) (*approval.Request, role, *problem) {
	request, err := x.lot.Open(x.r.Context(), link)
	if err != nil {
		return nil, stranger, x.problemOf(err)
	}
	ctx, cancel := context.WithTimeout(x.r.Context(), patience)
	defer cancel()
	switch role, err := x.site.roleOf(ctx, x, request); {
	case err != nil:
		return nil, stranger, x.problemOf(err)
	case role == stranger:
		return nil, stranger, notYours
	default:
		return request, role, nil
	}
}

// rowOf returns a link's row, or why the reader gets none. JustAnswered is set if a call may be about to end.
func (x *exchange) rowOf(link string, justAnswered bool) (*row, *problem) {
	request, role, refusal := x.look(link, allowTimeout)
	if refusal != nil {
		return nil, refusal
	}
	status, err := x.lot.Show(x.r.Context(), request)
	if err != nil {
		return nil, x.problemOf(err)
	}
	if justAnswered {
		status = x.awaitEnding(request, status)
	}
	subject := request.Subject()
	r := &row{
		Link: link, Path: x.path(link), Code: codeOf(request), Label: labelOf(request, subject.Tree()),
		state: status.State, own: x.madeBySelf(request),
	}
	if request.Scope != "" {
		r.Facts = append(r.Facts, fact{Label: "Scope", Value: oneLine(request.Scope)})
	}
	if !r.own {
		r.Facts = append(r.Facts, x.caller(request))
	}
	if status.Decision != nil {
		r.Facts, r.Comment = append(r.Facts, x.answerFacts(status.Decision)...), status.Decision.Comment
	}
	if showsExpiry(status.State) {
		r.Facts = append(r.Facts, x.expiry(request))
	}
	if role == follower || status.State != approval.Open {
		outcome, _ := outcomeOf(request, status, r.own, false)
		r.Outcome = &outcome
	}
	if role == follower {
		return r, nil
	}
	sheet, err := newSheet(request.Questions)
	if err != nil {
		return r, nil // its own page says so
	}
	if r.Outcome == nil && fitsInbox(request) {
		r.Whole = new(x.openView(request, sheet))
		r.Whole.OfferGrant = offerOf(request)
	} else {
		sheet.headings(subject)
	}
	// Without the arguments below it, "Run pay with these 3 arguments?" adds nothing to the label.
	if described, found := subject.In(request.Questions[0].Message); r.Outcome == nil || !found || described.Before != "" {
		r.Heading = cmp.Or(sheet.Questions[0].Heading, "A question")
	}
	return r, nil
}

// isWaiting reports whether r waits for the reader's answer.
func (r *row) isWaiting() bool { return r != nil && r.Outcome == nil }
