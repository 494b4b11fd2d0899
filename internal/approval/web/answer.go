package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
)

// maxPost keeps a decision within what a store takes, even if JSON spells each
// byte with six.
const maxPost = 256 << 10

// The name and the values of the two buttons.
const buttonName, accept, decline = "action", "accept", "decline"

// These queries carry what became of a POST over its redirect. They change only what is shown.
const queryDraft, queryUnused = "draft", "unused"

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
	if pressed := posted[buttonName]; err != nil || len(pressed) != 1 || pressed[0] != accept && pressed[0] != decline {
		return nil, malformed
	}
	for _, values := range posted {
		if slices.ContainsFunc(values, func(value string) bool { return !utf8.ValidString(value) }) {
			return nil, malformed
		}
	}
	return posted, nil
}

// answer makes a POST the request's decision, unless it has one or does not fit.
func (x *exchange) answer(request *approval.Request, posted url.Values) {
	sheet, ok := x.sheetOf(request)
	if !ok {
		return
	}
	proposal := parked.Decision{Accepted: posted.Get(buttonName) == accept, Approver: (*parked.Person)(x.person)}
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
		x.render(x.w, http.StatusUnprocessableEntity, x.openView(request, sheet))
	case status.State == approval.Open: // it was not listed a moment ago
		x.refuse(unsure)
	case status.State != approval.Expired && status.State != approval.Lost && fits && sameAnswer(status.Decision, &proposal):
		x.redirect(request.Link, "") // the second half of a double click
	case isBrowser(x.r):
		x.redirect(request.Link, "?"+queryUnused)
	default:
		x.show(request, status, true)
	}
}

// whyUnused says why an answer to a request in this state does not count. It must hold
// for a reader who has sent none, and came by the browser's history.
func whyUnused(state approval.State) string {
	switch state {
	case approval.Expired:
		return "Any answer sent since came too late, and was not used."
	case approval.Lost:
		return "Any answer sent since was not used."
	}
	return "This request had been answered before, so any later answer was not used."
}

func sameAnswer(a, b *parked.Decision) bool {
	samePerson := a.Approver == b.Approver || a.Approver != nil && b.Approver != nil && *a.Approver == *b.Approver
	return a.Accepted == b.Accepted && a.Canceled == b.Canceled && samePerson &&
		maps.EqualFunc(a.Contents, b.Contents, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
}
