//go:build unix

package mixed

import (
	"context"
	"crypto/rand"
	"html"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// A user has an assistant that makes one call again and again, and a browser.
type user struct {
	*fleet
	t        *testing.T
	name     string
	endpoint string
	request  rawclient.Request

	auditRepeats bool // a decision may be audited again under its id
}

// newUser returns one whose call needs one page, and whose client can show no question.
func (f *fleet) newUser(t *testing.T) *user {
	name := rand.Text()
	return &user{fleet: f, t: t, name: name, endpoint: "/mcp", request: rawclient.Request{
		Method: "tools/call", Target: "pay", Arguments: `{"approve":["bill"]}`, User: name, Capabilities: `{}`,
	}}
}

// with returns the same user, with a call that has other arguments.
func (u *user) with(arguments string) *user {
	other := *u
	other.request.Arguments = arguments
	return &other
}

func (u *user) send(on *replica, request rawclient.Request) rawclient.Response {
	u.t.Helper()
	response, err := rawclient.Send(u.t.Context(), client, on.url+u.path+u.endpoint, request)
	check(u.t, err)
	return response
}

// call returns what the model is told.
func (u *user) call(on *replica) string {
	u.t.Helper()
	return textOf(u.send(on, u.request))
}

func textOf(response rawclient.Response) string { return response.Text() + response.Error.Message }

// startCall makes the call in the background. It yields an error as its text.
func (u *user) startCall(ctx context.Context, on *replica) <-chan string {
	told, url, request := make(chan string, 1), on.url+u.path+u.endpoint, u.request
	go func() {
		if response, err := rawclient.Send(ctx, client, url, request); err != nil {
			told <- err.Error()
		} else {
			told <- textOf(response)
		}
	}()
	return told
}

// startWaiting is startCall for a call that has to wait, and returns once it does.
func (u *user) startWaiting(on *replica) <-chan string {
	u.t.Helper()
	patient := *u
	patient.request.Capabilities = `{"elicitation":{"url":{}}}` // such a client is kept waiting for 25 s
	patient.endpoint += "?watch=" + u.name
	told := patient.startCall(u.t.Context(), on)
	u.awaitEvent("waiting")
	return told
}

// awaitEvent waits for the next thing that a replica reports of this user's calls.
func (u *user) awaitEvent(event string) {
	u.t.Helper()
	popped, err := u.books.BLPop(u.t.Context(), time.Minute, "events:"+u.name).Result()
	if err != nil {
		u.t.Fatalf("no event %q: %v", event, err)
	}
	u.want(popped[1], event)
}

var links = regexp.MustCompile(`/approve/[a-z2-7]{26}`)

// linkIn returns the end of the link in a text, which either replica can serve.
func (u *user) linkIn(text string) string {
	u.t.Helper()
	link := links.FindString(text)
	if link == "" {
		u.t.Fatalf("no link in: %s", text)
	}
	return link
}

var markup = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)

// fetch follows redirects, and returns the status and the page.
func (u *user) fetch(on *replica, method, link, form string) (int, string, error) {
	request, err := http.NewRequestWithContext(u.t.Context(), method, on.url+u.path+link, strings.NewReader(form))
	if err != nil {
		return 0, "", err
	}
	request.Header = http.Header{"Cookie": {"user=" + u.name}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), err
}

func (u *user) browse(on *replica, method, link, form string) (int, string) {
	u.t.Helper()
	status, page, err := u.fetch(on, method, link, form)
	check(u.t, err)
	return status, page
}

func textIn(page string) string {
	return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(page, " "))), " ")
}

func (u *user) page(on *replica, method, link, form string, wantStatus int) string {
	u.t.Helper()
	status, page := u.browse(on, method, link, form)
	text := textIn(page)
	if status != wantStatus {
		u.t.Fatalf("%s on the %s replica: status %d, want %d: %.1000s", method, on.name, status, wantStatus, text)
	}
	return text
}

func (u *user) view(on *replica, link string) string {
	u.t.Helper()
	return u.page(on, http.MethodGet, link, "", http.StatusOK)
}

func (u *user) click(on *replica, link, button string) string {
	u.t.Helper()
	return u.page(on, http.MethodPost, link, "action="+button, http.StatusOK)
}

// clickLate presses a button of a request that already has the other answer.
func (u *user) clickLate(on *replica, link, button string) string {
	u.t.Helper()
	return u.page(on, http.MethodPost, link, "action="+button, http.StatusConflict)
}

// want ends the test unless text matches each pattern.
func (u *user) want(text string, patterns ...string) {
	u.t.Helper()
	for _, pattern := range patterns {
		u.wantIf(true, text, pattern)
	}
}

// wantIf ends the test unless text matches exactly when it should.
func (u *user) wantIf(should bool, text, pattern string) {
	u.t.Helper()
	if regexp.MustCompile(pattern).MatchString(text) != should {
		u.t.Fatalf("a match of %q should be %t in: %.1000s", pattern, should, text)
	}
}

// wantBooks checks how often the action ran, and all that was audited.
func (u *user) wantBooks(paid int64, audited ...string) {
	u.t.Helper()
	gotPaid, err := u.books.IncrBy(u.t.Context(), "paid:"+u.name, 0).Result()
	check(u.t, err)
	gotAudited, err := u.books.LRange(u.t.Context(), "audit:"+u.name, 0, -1).Result()
	check(u.t, err)
	if u.auditRepeats {
		gotAudited = slices.Compact(gotAudited)
	}
	for i, entry := range gotAudited {
		gotAudited[i], _, _ = strings.Cut(entry, " #")
	}
	if gotPaid != paid || !slices.Equal(gotAudited, audited) {
		u.t.Fatalf("paid %d times with the audit log %q, want %d and %q", gotPaid, gotAudited, paid, audited)
	}
}
