package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
)

const (
	maxBatch = 100

	// A batch starts on no further request after batchFor, and Allow has allowAtClick for each.
	batchFor, allowAtClick = 15 * time.Second, 5 * time.Second
)

// What became of one answer of a batch travels over the redirect as its link, a dot and
// one of these. The page that follows shows each request as it then is, and adds only that.
const sentUsed, sentUnused = "ok", "unused"

var sentProblems = map[string]*problem{
	"unknown": unknownLink, "invalid": noLongerValid, "refused": notYours, "linked": needsItsPage,
	"unchecked": allowFailed, "down": storeDown, "unsure": unsure,
}

func codeFor(p *problem) string {
	for code, known := range sentProblems {
		if known == p {
			return code
		}
	}
	return "unsure"
}

// answerInInbox revokes a grant, or answers exactly the ticked requests.
func (x *exchange) answerInInbox(posted url.Values) {
	leadTo := func(query url.Values) { http.Redirect(x.w, x.r, x.inboxPath()+"?"+query.Encode(), http.StatusSeeOther) }
	if revokes(posted) {
		if covers := posted.Get(revokeName); x.revoke(covers) {
			leadTo(url.Values{queryRevoked: {covers}})
		}
		return
	}
	proposal, wrong := x.propose(posted, true)
	switch action := posted.Get(buttonName); {
	case len(posted[requestName]) > maxBatch:
		wrong = longBatch
	case action != accept && action != decline:
		wrong = malformed
	}
	if wrong != nil {
		x.refuse(wrong)
		return
	}
	var ticked []string
	for _, link := range posted[requestName] {
		if !slices.Contains(ticked, link) {
			ticked = append(ticked, link)
		}
	}
	if ticked == nil {
		leadTo(url.Values{queryUnticked: {""}})
		return
	}
	until := time.Now().Add(batchFor)
	sent := approval.Each(ticked, func(link string) string {
		switch {
		case !isLink(link):
			return "." + codeFor(unknownLink)
		case time.Now().After(until):
			return link + "." + codeFor(storeDown)
		}
		return link + "." + x.answerTicked(link, proposal)
	})
	for _, link := range slices.DeleteFunc(ticked, func(link string) bool { return !isLink(link) }) {
		x.site.expect(x, link, 0)
	}
	leadTo(url.Values{querySent: sent})
}

func isLink(s string) bool { return len(s) <= 64 && s != "" && links.FindString(s) == s }

// answerTicked checks and answers one request as its own page would, and says what became of that.
func (x *exchange) answerTicked(link string, proposal parked.Decision) string {
	request, role, refusal := x.look(link, allowAtClick)
	switch {
	case refusal != nil:
		return codeFor(refusal)
	case role != answerer:
		return codeFor(notYours)
	case !request.Trimmed && !fitsInbox(request):
		return codeFor(needsItsPage)
	}
	ours, err := x.lot.Decide(x.r.Context(), request, proposal)
	var status approval.Status
	if !ours && err == nil {
		status, err = x.lot.Show(x.r.Context(), request)
	}
	switch {
	case err != nil:
		return codeFor(x.problemOf(err))
	case ours || stands(status, &proposal):
		return sentUsed
	case status.State == approval.Open: // it was not listed a moment ago
		return codeFor(unsure)
	}
	return sentUnused
}

// showSent shows the outcome of each answer of a batch.
func (x *exchange) showSent(sent []string) {
	until := time.Now().Add(batchFor)
	rows := approval.Each(sent[:min(len(sent), maxBatch)], func(one string) *row {
		link, code, _ := strings.Cut(one, ".")
		switch {
		case !isLink(link):
			return &row{Outcome: &unknownLink.outcome}
		case time.Now().After(until):
			return &row{Path: x.path(link), Outcome: &notLoaded}
		}
		x.site.visited(link)
		r, refusal := x.rowOf(link, true)
		switch failed := sentProblems[code]; {
		case refusal != nil && failed != nil:
			return &row{Path: x.path(link), Outcome: &failed.outcome}
		case refusal != nil:
			return &row{Path: x.path(link), Outcome: &notLoaded}
		case r.state == approval.Open && failed != nil:
			r.Outcome = &failed.outcome
		case r.state == approval.Open:
			r.Outcome = &outcome{neutral, "Not answered", "Open it to see what it waits for."}
		case code != sentUsed && failed != unsure:
			r.Warning = unused(r.state).text
		}
		return r
	})
	x.render(x.w, http.StatusOK, view{List: &listing{Sent: rows}, Inbox: x.inboxPath()})
}

var notLoaded = outcome{neutral, "This request cannot be shown here", "Open it to see what became of it."}
