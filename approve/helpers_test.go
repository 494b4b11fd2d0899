package approve_test

import (
	"html"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

const caller, yes, no = pagetest.Caller, "action=accept", "action=decline"

type response struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// send makes one request as user, who may be "", and follows no redirect.
// Headers are names and values in turn.
func send(t *testing.T, method, url, user, body string, headers ...string) response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if user != "" {
		request.AddCookie(&http.Cookie{Name: pagetest.Cookie, Value: user})
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Error(err)
		return response{t: t}
	}
	defer func() { _ = reply.Body.Close() }()
	page, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Error(err)
	}
	return response{t, reply.StatusCode, reply.Header, string(page)}
}

func get(t *testing.T, url, user string, headers ...string) response {
	t.Helper()
	return send(t, http.MethodGet, url, user, "", headers...)
}

func post(t *testing.T, url, user, body string, headers ...string) response {
	t.Helper()
	return send(t, http.MethodPost, url, user, body, headers...)
}

var tags = regexp.MustCompile(`(?s)<head>.*</head>|<[^>]*>`)

// text returns what a person reads.
func (r response) text() string { return html.UnescapeString(tags.ReplaceAllString(r.body, "")) }

// main returns the page up to its footer, which links to the inbox.
func (r response) main() string { return strings.Split(r.body, "<footer>")[0] }

func (r response) want(status int, texts ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Errorf("status %d, want %d:\n%s", r.status, status, r.text())
	}
	contains(r.t, r.text(), texts...)
	return r
}

// wantNoRequest wants nothing of the default request in the response.
func (r response) wantNoRequest() response {
	r.t.Helper()
	lacks(r.t, r.body, "ACME-7731", "Send the money", "transfer", "<form")
	return r
}

var answerButtons = []string{`value="accept"`, `value="decline"`}

// wantNoQuestion wants the default request's arguments, and neither its message nor a way to answer.
func (r response) wantNoQuestion() response {
	r.t.Helper()
	contains(r.t, r.text(), "250", "ACME-7731", "transfer")
	lacks(r.t, r.body, append(answerButtons, "Send the money")...)
	return r
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.200q is missing from:\n%.3000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q is in: %.300s", part, text[max(0, at-100):])
		}
	}
}

func wantUndecided(t *testing.T, request *pagetest.Request) {
	t.Helper()
	if decision := request.Decision(); decision != nil {
		t.Errorf("it was decided: %+v", decision)
	}
}
