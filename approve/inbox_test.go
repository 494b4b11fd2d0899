package approve_test

import (
	"context"
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

// onlyOther lets one person approve.
func onlyOther(_ context.Context, _ approve.Request, person roundseal.Principal) (bool, error) {
	return person.Subject == other, nil
}

func paying(amount int) pagetest.Pause {
	return pagetest.Pause{Arguments: fmt.Sprintf(`{"amount":%d}`, amount)}
}

// own is a question that only its caller answers.
func own(message string) pagetest.Pause {
	return pagetest.Pause{Arguments: fmt.Sprintf(`{"about":%q}`, message), Questions: []parked.Question{{Key: "sure", Kind: journal.Require, Message: message}}}
}

var boxPattern, nextPattern = regexp.MustCompile(`name="request" value="(\w+)"`), regexp.MustCompile(`rel="next" href="/approve([^"]+)"`)

// boxes returns the links that can be ticked.
func (r response) boxes() (links []string) {
	for _, match := range boxPattern.FindAllStringSubmatch(r.body, -1) {
		links = append(links, match[1])
	}
	return links
}

func (r response) wantBoxes(requests ...*pagetest.Request) response {
	r.t.Helper()
	if !slices.EqualFunc(r.boxes(), requests, func(link string, request *pagetest.Request) bool { return link == request.Link }) {
		r.t.Errorf("there are %d boxes, and not those of the %d requests:\n%s", len(r.boxes()), len(requests), r.text())
	}
	lacks(r.t, r.main(), " checked>")
	return r
}

// next returns the address of the inbox's next page, or "".
func (r response) next(site *pagetest.Site) string {
	if match := nextPattern.FindStringSubmatch(r.body); match != nil {
		return site.BaseURL + html.UnescapeString(match[1])
	}
	return ""
}

func inbox(t *testing.T, site *pagetest.Site, user string) response {
	t.Helper()
	return get(t, site.BaseURL+"/", user).want(200)
}

func TestAnEmptyInboxSaysWhatWillAppear(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	for _, url := range []string{site.BaseURL, site.BaseURL + "/"} {
		get(t, url, caller).want(200, "Nothing is waiting", "appears here")
		get(t, url, "").want(303)
		get(t, url, caller, "Authorization", "Bearer x").want(403)
	}
}

func TestTheInboxShowsEachPersonWhatTheirPagesWould(t *testing.T) {
	site := pagetest.New(t, approve.Options{Allow: onlyOther})
	payment, mine, elsewhere := site.List(paying(25_000)), site.List(own("Rename it?")), own("Move it?")
	elsewhere.Client, elsewhere.Scope = "another-app", "staging"
	mineElsewhere := site.List(elsewhere)

	lacks(t, inbox(t, site, other).wantBoxes(payment).want(200, "Send the money?", "25000", caller).body, "Rename", "Move", mine.Link)
	lacks(t, inbox(t, site, caller).wantBoxes(mine, mineElsewhere).want(200, "staging", "Your requests", "25000", "in about 10 minutes").body, "Send the money")
	lacks(t, inbox(t, site, "user-0007").wantBoxes().want(200, "Nothing is waiting").body, "25000", "Rename", payment.Link)

	post(t, payment.URL, other, no+"&comment=Too+much").want(303)
	inbox(t, site, other).wantBoxes().want(200, "Recent answers", "Declined", "25000", "Too much")
	lacks(t, inbox(t, site, caller).want(200, "Recent answers", "Declined", "25000", "Too much").body, "Your requests", "Send the money")
	lacks(t, inbox(t, site, "user-0007").body, "Too much")
}

func TestAListDecidesNothing(t *testing.T) {
	var dismissed atomic.Bool
	site := pagetest.New(t, approve.Options{Allow: func(context.Context, approve.Request, roundseal.Principal) (bool, error) {
		return !dismissed.Load(), nil
	}})
	site.List(paying(1)).Settle(parked.Decision{}) // as on a replica that keeps no lists
	site.List(paying(2)).Lose()
	site.List(pagetest.Pause{TTL: 20 * time.Millisecond}).Expire()
	open := site.List(paying(3))
	site.List(paying(7777)).Answer(parked.Decision{Accepted: true}, other)
	inbox(t, site, other).wantBoxes(open).want(200, "7777")
	inbox(t, site, caller).want(200, "Declined", "no longer valid", "has expired")
	if pending, err := site.Pages.Pending(t.Context()); err != nil || len(pending) != 1 || pending[0].URL != open.URL {
		t.Error(pending, err)
	}
	dismissed.Store(true)
	lacks(t, inbox(t, site, other).wantBoxes().body, "7777")
}

func TestWhatCannotBeShownWholeIsOnlyLinked(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	previewed := pagetest.Pause{Arguments: "{}", Questions: []parked.Question{
		{Key: "k", Kind: journal.Approve, Terms: &parked.Terms{By: parked.ByCaller, Previews: []parked.Preview{{Text: []byte(strings.Repeat("line\n", 1000))}}}},
	}}
	visit := pagetest.Pause{Tool: "connect", Questions: []parked.Question{{Key: "k", URL: "https://pay.example/"}}}
	for _, pause := range []pagetest.Pause{pagetest.Form(`{"properties":{"a":{"type":"string"}}}`), visit, previewed, {Arguments: `{"text":"` + strings.Repeat("a", 5000) + `"}`}} {
		request := site.List(pause)
		contains(t, inbox(t, site, caller).wantBoxes().body, `href="/approve/`+request.Link)
		batch(t, site, caller, yes, request).want(200, "needs its own page")
		wantUndecided(t, request)
	}
	previewed.Tool, previewed.Questions[0].Terms.Previews[0].Text = "apply", []byte("3 to destroy")
	whole := site.List(previewed)
	inbox(t, site, caller).wantBoxes(whole).want(200, "3 to destroy")
}

// crowd lists n requests for a second person, oldest first.
func crowd(site *pagetest.Site, n int) (requests []*pagetest.Request) {
	for i := range n {
		pause := paying(i)
		pause.Caller = fmt.Sprint("clerk-", i/20)
		requests = append(requests, site.List(pause))
	}
	return requests
}

func TestTheInboxIsPaged(t *testing.T) {
	var asked atomic.Int32
	site := pagetest.New(t, approve.Options{Allow: func(_ context.Context, request approve.Request, person roundseal.Principal) (bool, error) {
		asked.Add(1)
		return person.Subject == other || string(request.Call.Arguments) == `{"amount":1099}`, nil
	}})
	requests := crowd(site, 1100)
	reads := site.Store.Reads.Load()
	page := inbox(t, site, other).wantBoxes(requests[:32]...)
	if reads = site.Store.Reads.Load() - reads; reads != 18+3*33 || asked.Load() != 33 {
		t.Errorf("one page took %d reads, and asked Allow %d times", reads, asked.Load())
	}
	requests[0].Answer(parked.Decision{}, other) // which must not shift the next page
	get(t, page.next(site), other).wantBoxes(requests[32:64]...)

	// One who may answer only the newest is led there, past the most that a page looks at.
	page = inbox(t, site, "user-0007").wantBoxes()
	lacks(t, page.body, "Nothing is waiting")
	for _, request := range requests {
		lacks(t, page.body, request.Link)
	}
	for page.boxes() == nil && page.next(site) != "" {
		page = get(t, page.next(site), "user-0007")
	}
	if page.wantBoxes(requests[1099]); page.next(site) != "" {
		t.Error("the last page has a next")
	}

	pending, err := site.Pages.Pending(t.Context())
	if !slices.EqualFunc(pending, requests[1:], func(p approve.Request, r *pagetest.Request) bool { return p.URL == r.URL && p.By == approve.ByAllow }) {
		t.Errorf("%d are pending: %v", len(pending), err)
	}
}

func TestAnAllowThatFailsOrHangsHidesOnlyItsRequest(t *testing.T) {
	t.Parallel()
	site := pagetest.New(t, approve.Options{Allow: func(_ context.Context, request approve.Request, _ roundseal.Principal) (bool, error) {
		switch string(request.Call.Arguments) {
		case `{"amount":0}`:
			<-t.Context().Done() // and not its own
		case `{"amount":1}`:
			return true, errors.New("no directory")
		case `{"amount":2}`:
			panic("no group")
		}
		return true, nil
	}})
	requests := crowd(site, 5)
	inbox(t, site, other).wantBoxes(requests[3:]...).want(200, "may not be all")
	contains(t, site.Log(), "Options.Allow")
}

func TestAnOutageIsNoEmptyInbox(t *testing.T) {
	site := pagetest.New(t, approve.Options{Allow: onlyOther})
	site.List(paying(1))
	site.Store.FailReads.Store(true)
	get(t, site.BaseURL+"/", other).want(503, "cannot be loaded")
	if pending, err := site.Pages.Pending(t.Context()); err == nil {
		t.Error(pending)
	}
}

func TestARequestThatCouldNotBeListedIsListedByTheNextCall(t *testing.T) {
	site := pagetest.New(t, approve.Options{Allow: onlyOther})
	request := site.Park(paying(1))
	site.Store.FailWrites.Store(true)
	if err := request.Announce(); err != nil {
		t.Error("the call fails: ", err)
	}
	site.Store.FailWrites.Store(false)
	inbox(t, site, other).wantBoxes()
	contains(t, site.Log(), "an inbox may miss")
	for range 2 {
		_ = request.Announce()
		inbox(t, site, other).wantBoxes(request)
	}
}

func TestPeopleAreCalledByTheirDisplayName(t *testing.T) {
	site := pagetest.New(t, approve.Options{Allow: onlyOther, DisplayName: func(_ context.Context, person roundseal.Principal) string {
		if person.Subject == "clerk-1" {
			panic("no such person")
		}
		return map[string]string{caller: "<b>Payables\u202e", other: "Treasury"}[person.Subject]
	}})
	request := site.List(paying(1))
	site.List(pagetest.Pause{Caller: "clerk-1"})
	site.List(pagetest.Pause{Caller: "clerk-2"})
	lacks(t, inbox(t, site, other).want(200, "Requested by<b>Payables⟦U+202E⟧", "Requested byclerk-1", "Requested byclerk-2", "Signed in as Treasury").body, "<b>Pay")
	post(t, request.URL, other, yes).want(303)
	get(t, request.URL, caller).want(200, "Answered byTreasury")
}

func TestAFullListKeepsItsRequestsAndFailsNoCall(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	var requests []*pagetest.Request
	for i := range 257 {
		pause := paying(i)
		pause.Client = fmt.Sprint("app-", i/32)
		requests = append(requests, site.List(pause))
	}
	contains(t, site.Log(), "its list has 256 open requests")
	inbox(t, site, caller).wantBoxes(requests[:32]...)
	for _, request := range requests[:250] {
		request.Answer(parked.Decision{}, caller)
	}
	_ = requests[256].Announce()
	if n := strings.Count(inbox(t, site, caller).wantBoxes(requests[250:]...).text(), "Declined"); n != 32 {
		t.Errorf("%d answers are recent", n)
	}
}

func TestEachOAuthClientHasGrantsOfItsOwnInOneInbox(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	offer := func(client string) *pagetest.Request {
		return site.List(pagetest.Pause{Client: client, Questions: []parked.Question{
			{Key: "k", Kind: journal.Approve, Terms: &parked.Terms{By: parked.ByCaller, GrantFor: time.Hour}},
		}})
	}
	for i := range 64 {
		request := offer(fmt.Sprint("app-", i))
		if grant, err := site.Lot.Granted(t.Context(), request.Call().Principal, request.Covers(), time.Hour); grant != nil || err != nil {
			t.Fatal(grant, err)
		}
		request.Grant()
	}
	if n := strings.Count(inbox(t, site, caller).body, `name="revoke"`); n != 64 {
		t.Errorf("%d grants are shown", n)
	}
	if err := site.Lot.Grant(t.Context(), offer("one too many").Request, &parked.Decision{Time: time.Now()}); err == nil {
		t.Error("there is no limit")
	}
}

func TestAnApprovedRequestStaysInItsCallersInbox(t *testing.T) {
	site := pagetest.New(t, approve.Options{Allow: onlyOther})
	site.List(paying(25_000)).Answer(parked.Decision{Accepted: true}, other)
	for i := range 32 {
		site.List(own(fmt.Sprint(i))).Answer(parked.Decision{}, caller)
	}
	inbox(t, site, caller).want(200, "Your requests", "25000")
}
