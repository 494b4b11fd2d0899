package web

import (
	"net/http"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/history"
)

// An onward is the page that a request's call has gone on to.
type onward struct {
	link    string
	instead bool // the browser is sent there
}

// replacesItsPage reports whether request is a form or a visit that is asked again.
// A confirmation never replaces a page, or a double click would approve it.
func replacesItsPage(request *approval.Request) bool {
	return request.Again() != "" && request.Decisions() == nil
}

// onwardOf returns the zero onward unless there is such a page that is of use to the reader.
func (x *exchange) onwardOf(request *approval.Request, status approval.Status) onward {
	link := status.Again.Link
	if status.Again.Why == "" && status.Round.State == history.Paused {
		link = status.Round.NextLink
	}
	if link == "" {
		return onward{}
	}
	next, err := x.lot.Open(x.r.Context(), link)
	if err != nil || !x.madeBySelf(request) && !next.OthersAnswer() {
		return onward{}
	}
	return onward{link, status.Again.Why != "" && replacesItsPage(next)}
}

// madeBySelf reports whether the reader is the request's caller.
func (x *exchange) madeBySelf(request *approval.Request) bool {
	return x.person == nil || request.IsCaller(*x.person)
}

// redirect has the browser get a link's page, so that a reload reads and does not send again.
func (x *exchange) redirect(link, query string) {
	x.site.expect(x, link, 0)
	http.Redirect(x.w, x.r, x.path(link)+query, http.StatusSeeOther)
}

// isBrowser reports whether r loads a page into a tab, which has a history and can reload.
func isBrowser(r *http.Request) bool { return r.Header.Get("Sec-Fetch-Mode") == "navigate" }
