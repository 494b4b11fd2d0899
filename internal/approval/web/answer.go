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
func (x *exchange) answer(request *approval.Request, standing *parked.Decision, posted url.Values) {
	sheet, err := newSheet(request.Questions)
	if err != nil {
		x.fail(cannotShow, "a form's schema", err)
		return
	}
	proposal := parked.Decision{Accepted: posted.Get(buttonName) == accept, Approver: (*parked.Person)(x.person)}
	fits := true
	if proposal.Accepted {
		proposal.Contents, fits = sheet.fill(posted)
	}
	if standing == nil && !fits && !request.Expired() {
		x.render(x.w, http.StatusUnprocessableEntity, x.openView(request, sheet))
		return
	}
	if standing == nil {
		standing, _, err = x.lot.Decide(x.r.Context(), request, proposal)
	}
	switch {
	case errors.Is(err, approval.ErrExpired):
		x.show(http.StatusGone, request, nil, "Your answer came too late, and was not used.")
	case err != nil:
		x.fail(unsure, "the store", err)
	case !fits || !sameAnswer(standing, &proposal):
		x.show(http.StatusConflict, request, standing, "This request had been answered before, so the answer that you just sent was not used.")
	default: // ours, or the first half of a double click
		// A reload then reads, and does not send again.
		http.Redirect(x.w, x.r, x.path(request.Link), http.StatusSeeOther)
	}
}

func sameAnswer(a, b *parked.Decision) bool {
	samePerson := a.Approver == b.Approver || a.Approver != nil && b.Approver != nil && *a.Approver == *b.Approver
	return a.Accepted == b.Accepted && samePerson &&
		maps.EqualFunc(a.Contents, b.Contents, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
}
