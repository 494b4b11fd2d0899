package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// maxPost keeps a decision within what a store takes, even if JSON spells each
// byte with six.
const maxPost = 256 << 10

// The name and the values of the buttons that answer.
const buttonName, accept, decline, grant, withdraw = "action", "accept", "decline", "grant", "withdraw"

// The names of the button that revokes a grant, of an inbox's boxes, and of the words that go with a no.
const revokeName, requestName, commentName = "revoke", "request", "comment"

const maxComment = 500 // characters

// These queries carry what became of a POST over its redirect. They change only what is shown.
const queryDraft, queryUnused, queryLate = "draft", "unused", "late"

// readPost returns the fields of a POST that has pressed exactly one button.
func (x *exchange) readPost() (url.Values, *problem) {
	if x.r.Method != http.MethodPost {
		return nil, nil
	}
	x.r.Body = http.MaxBytesReader(x.w, x.r.Body, maxPost)
	err := x.r.ParseForm()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	}
	posted := x.r.PostForm // never the query, which a link could set
	pressed := posted[buttonName]
	answers := len(pressed) == 1 && slices.Contains([]string{accept, decline, grant, withdraw}, pressed[0])
	if err != nil || !answers && (pressed != nil || len(posted[revokeName]) != 1) {
		return nil, malformed
	}
	for _, values := range posted {
		if slices.ContainsFunc(values, func(value string) bool { return !utf8.ValidString(value) }) {
			return nil, malformed
		}
	}
	return posted, nil
}

// propose returns the reader's answer, but for what they have filled in. HasComment
// is unset if a form has that name for a field, whose value is not the model's to read.
func (x *exchange) propose(posted url.Values, hasComment bool) (parked.Decision, *problem) {
	action := posted.Get(buttonName)
	proposal := parked.Decision{Accepted: action == accept || action == grant, Grants: action == grant, Approver: (*parked.Person)(x.person)}
	if !proposal.Accepted && hasComment {
		proposal.Comment = strings.TrimSpace(lineFeeds.Replace(posted.Get(commentName)))
	}
	if utf8.RuneCountInString(proposal.Comment) > maxComment {
		return proposal, longComment
	}
	return proposal, nil
}

// answer makes a POST the request's decision, unless it has one or does not fit.
func (x *exchange) answer(request *approval.Request, posted url.Values) {
	sheet, ok := x.sheetOf(request)
	if !ok {
		return
	}
	proposal, wrong := x.propose(posted, sheet.takesComment())
	switch action := posted.Get(buttonName); {
	case action == withdraw || action == "":
		wrong = notTheCaller
	case action == grant && request.GrantFor() == 0:
		wrong = malformed
	}
	if wrong != nil {
		x.refuse(wrong)
		return
	}
	fits := true
	if proposal.Accepted {
		proposal.Contents, fits = sheet.fill(posted)
	}
	if fits {
		switch ours, err := x.lot.Decide(x.r.Context(), request, proposal); {
		case err != nil:
			x.explain(err)
			return
		case ours:
			x.redirect(request.Link, "")
			return
		}
	}
	// A browser is redirected where it can be, since Back to the reply to a POST is its error page.
	switch status, ok := x.status(request); {
	case !ok:
	case status.State == approval.Open && !fits && isBrowser(x.r) && x.lot.KeepDraft(x.r.Context(), request, posted) == nil:
		x.redirect(request.Link, "?"+queryDraft)
	case status.State == approval.Open && !fits:
		x.render(x.w, http.StatusUnprocessableEntity, x.openPage(request, sheet))
	case status.State == approval.Open: // it was not listed a moment ago
		x.refuse(unsure)
	case fits && stands(status, &proposal):
		x.redirect(request.Link, "") // the second half of a double click
	case isBrowser(x.r):
		x.redirect(request.Link, "?"+queryUnused)
	default:
		x.show(request, answerer, status, unused(status.State))
	}
}

// A warning says that what the reader has sent did not count. It must hold for a
// reader who has sent nothing, and came by the browser's history.
type warning struct {
	text   string
	status int
}

func unused(state approval.State) warning {
	text := "This request had been answered before, so any later answer was not used."
	switch state {
	case approval.Expired:
		text = "Any answer sent since came too late, and was not used."
	case approval.Lost, approval.Withdrawn:
		text = "Any answer sent since was not used."
	}
	return warning{text, http.StatusConflict}
}

var tooLateToWithdraw = warning{"It is too late to withdraw this request.", http.StatusConflict}

// warningOn returns the warning for a page that has decided nothing. Answering is set
// for a POST, which is then a follower's.
func (x *exchange) warningOn(status approval.Status, answering bool) warning {
	switch query := x.r.URL.RawQuery; {
	case answering:
		return warning{"This request is not yours to answer, so the answer that you just sent was not used.", http.StatusForbidden}
	case status.State == approval.Open:
	case query == queryUnused:
		return unused(status.State)
	case query == queryLate && status.State != approval.Withdrawn:
		return tooLateToWithdraw
	}
	return warning{}
}

// stands reports whether the request's decision is the same as proposal, and can still be used.
func stands(status approval.Status, proposal *parked.Decision) bool {
	if status.Decision == nil || status.State == approval.Lost {
		return false
	}
	a, b := status.Decision, proposal
	samePerson := a.Approver == b.Approver || a.Approver != nil && b.Approver != nil && *a.Approver == *b.Approver
	return a.Accepted == b.Accepted && a.Canceled == b.Canceled && a.Grants == b.Grants && a.Comment == b.Comment && samePerson &&
		maps.EqualFunc(a.Contents, b.Contents, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
}
