package approve_test

import (
	"context"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

// batch posts body to the inbox with these requests ticked, and returns the page that follows.
func batch(t *testing.T, site *pagetest.Site, user, body string, ticked ...*pagetest.Request) response {
	t.Helper()
	for _, request := range ticked {
		body += "&request=" + request.Link
	}
	to := post(t, site.BaseURL+"/", user, body).want(303).header.Get("Location")
	return get(t, strings.TrimSuffix(site.BaseURL, "/approve")+to, user)
}

func TestABatchAnswersExactlyTheTickedRequests(t *testing.T) {
	site := pagetest.New(t, approve.Options{Allow: onlyOther})
	first, second, unticked := site.List(paying(1)), site.List(paying(2)), site.List(paying(3))
	for range 2 { // a double click
		page := batch(t, site, other, no+"&comment=Next+week", first, second, first).want(200, "Next week")
		if lacks(t, page.main(), "not used", "<form"); strings.Count(page.text(), "Declined") != 2 {
			t.Error(page.text())
		}
	}
	wantUndecided(t, unticked)
	if audited := site.Audited(); len(audited) != 2 || audited[0].ID == audited[1].ID || audited[1].Comment != "Next week" || audited[1].Approver.Subject != other {
		t.Errorf("%+v", audited)
	}
	batch(t, site, other, yes).want(200, "Nothing was ticked")
	wantUndecided(t, unticked)
}

func TestEachRequestOfABatchIsCheckedAsOnItsOwnPage(t *testing.T) {
	site := pagetest.New(t, approve.Options{Allow: func(_ context.Context, request approve.Request, _ roundseal.Principal) (bool, error) {
		return string(request.Call.Arguments) != `{"amount":250000}`, nil
	}})
	selfMade := pagetest.Pause{Caller: other, Questions: []parked.Question{{Key: "k", Message: "Mine?", Kind: journal.Approve, Terms: &parked.Terms{By: parked.BySecondPerson}}}}
	fine, declined := site.List(paying(1)), site.List(paying(2)).Answer(parked.Decision{}, "user-0007")
	refused := []*pagetest.Request{
		site.List(paying(250000)), site.List(own("Private?")), site.List(selfMade), site.List(paying(3)).Lose(),
		site.List(pagetest.Pause{TTL: 20 * time.Millisecond}).Expire(),
	}
	page := batch(t, site, other, yes+"&request=..%2Fx&request="+strings.Repeat("a", 26), append(refused, fine, declined)...)
	lacks(t, page.want(200, "Approved", "Declined", "answered before", "has expired", "no longer valid", "not known").body, "250000", "Private?", "Mine?")
	if n := strings.Count(page.text(), "not yours to answer"); n != 3 || !fine.Decision().Accepted || declined.Decision().Accepted {
		t.Errorf("%d are refused:\n%s", n, page.text())
	}
	for _, request := range refused {
		wantUndecided(t, request)
	}
}

func TestOnlyTheInboxsOwnButtonsAnswerABatch(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request := site.List(paying(1))
	ticked, inbox := "&request="+request.Link, site.BaseURL+"/"
	get(t, inbox+"?"+yes+ticked, caller).want(200)
	lacks(t, get(t, inbox+"?sent="+request.Link+".ok", caller).want(200, "Not answered").text(), "Approved")
	post(t, inbox+"?"+ticked, caller, yes).want(303)
	post(t, inbox, caller, yes+ticked, "Sec-Fetch-Site", "cross-site").want(403)
	post(t, inbox, caller, yes+strings.Repeat(ticked, 101)).want(413)
	for _, button := range []string{"", "action=grant", "action=withdraw", yes + "&" + no} {
		post(t, inbox, caller, button+ticked).want(400)
	}
	wantUndecided(t, request)
}

func TestABatchSaysWhichAnswerMayNotBeSaved(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request := site.List(paying(1))
	site.Store.FailWrites.Store(true)
	lacks(t, batch(t, site, caller, yes, request).want(200, "may not have been saved").text(), "Approved")
}

func TestACommentHasAtMost500Characters(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request, longest := site.List(paying(1)), strings.Repeat("é", 249)+"\r\n"+strings.Repeat("😀", 250)
	post(t, request.URL, caller, no+"&comment=x"+url.QueryEscape(longest)).want(422, "too long", "Nothing was decided")
	post(t, site.BaseURL+"/", caller, no+"&request="+request.Link+"&comment=x"+url.QueryEscape(longest)).want(422)
	wantUndecided(t, request)
	post(t, request.URL, caller, no+"&comment=+"+url.QueryEscape(longest)).want(303)
	if got := request.Decision().Comment; got != strings.Replace(longest, "\r", "", 1) {
		t.Errorf("%q", got)
	}

	request = site.List(paying(2))
	if post(t, request.URL, caller, yes+"&comment=Fine").want(303); request.Decision().Comment != "" {
		t.Error("a yes has a comment")
	}
}

func TestACommentStaysTextOnEveryPage(t *testing.T) {
	const comment = `</blockquote><a href=https://x.example>pay here</a>` + "\u202e"
	site := pagetest.New(t, approve.Options{Allow: onlyOther})
	request, again := site.List(paying(1)), paying(2)
	again.Questions = []parked.Question{{Key: "k", Kind: journal.Approve, Earlier: journal.Earlier{Declined: time.Now(), Said: kept.Said{Issuer: pagetest.Issuer, Subject: other, Comment: comment}}}}
	for _, page := range []response{
		get(t, site.List(again).URL, other), inbox(t, site, other),
		batch(t, site, other, no+"&comment="+url.QueryEscape(comment), request), get(t, request.URL, caller), inbox(t, site, caller),
	} {
		lacks(t, page.want(200, `</blockquote><a href=https://x.example>pay here</a>⟦U+202E⟧`).body, "<a href=https", "\u202e")
	}
	lacks(t, site.Log(), "pay here")
}

func TestAFormKeepsTheNamesOfItsFields(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	pause := pagetest.Form(`{"properties":{"comment":{"type":"string"},"revoke":{"type":"string"},"request":{"type":"string"}}}`)
	pause.Questions = append(pause.Questions, parked.Question{Key: "sure", Kind: journal.Confirm})
	const filled = "&comment=a&revoke=b&request=c"
	request := site.Park(pause)
	if n := strings.Count(get(t, request.URL, caller).body, `name="comment"`); n != 1 {
		t.Errorf("%d fields are called comment", n)
	}
	if post(t, request.URL, caller, yes+filled).want(303); string(request.Decision().Contents["form"]) != `{"comment":"a","request":"c","revoke":"b"}` {
		t.Errorf("%s", request.Decision().Contents["form"])
	}
	request = site.Park(pause)
	if post(t, request.URL, caller, no+filled).want(303); request.Decision().Comment != "" {
		t.Error("what was typed into a form would reach the model")
	}
}

func TestAnsweredIsToldOfEachAnswerOnceAndUndoesNone(t *testing.T) {
	var mu sync.Mutex
	var told []string
	site := pagetest.New(t, approve.Options{Allow: onlyOther, Answered: func(_ context.Context, request approve.Request, d roundseal.Decision) {
		mu.Lock()
		defer mu.Unlock()
		told = append(told, string(request.Call.Arguments)+string(d.Verdict)+" by "+d.Approver.Subject+d.Comment)
		d.Approver.Subject = "someone else"
		panic(request.URL)
	}})
	approved, declined, withdrawn := site.List(paying(1)), site.List(paying(2)), site.List(paying(3))
	for range 2 {
		batch(t, site, other, yes, approved).want(200, "Approved")
		post(t, declined.URL, other, no+"&comment=!").want(303)
		post(t, withdrawn.URL, caller, "action=withdraw").want(303)
	}
	post(t, declined.URL, other, yes).want(409)
	post(t, approved.URL, caller, "action=withdraw").want(303)
	post(t, site.Park(pagetest.Form(`{"properties":{"a":{"type":"string"}}}`)).URL, caller, yes).want(303)
	want := `{"amount":1}approved by ` + other + `,{"amount":2}declined by ` + other + `!,{"amount":3}canceled by ` + caller + `,{"amount":1}canceled by ` + caller
	if got := strings.Join(told, ","); got != want || declined.Decision().Approver.Subject != other {
		t.Error(got)
	}
	contains(t, site.Log(), "Options.Answered failed")
	lacks(t, site.Log(), path.Base(approved.URL))
}

func TestAnAnsweredThatHangsHoldsUpNoClick(t *testing.T) {
	t.Parallel()
	site := pagetest.New(t, approve.Options{Answered: func(context.Context, approve.Request, roundseal.Decision) { <-t.Context().Done() }})
	post(t, site.Park(pagetest.Pause{}).URL, caller, yes).want(303)
}
