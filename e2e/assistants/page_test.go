package assistants

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

// A button is one of a page's, by the value that it posts.
type button string

const (
	approveButton button = "accept"
	declineButton button = "decline"
)

// A page is an approval page, open in the browser of a caller who is signed in.
type page struct {
	t             *testing.T
	address, html string
}

func openPage(t *testing.T, address string) *page {
	t.Helper()
	p := &page{t: t, address: address}
	p.load(http.MethodGet, nil)
	return p
}

var markup = regexp.MustCompile(`(?s)<head>.*</head>|<[^>]*>`)

func (p *page) text() string { return html.UnescapeString(markup.ReplaceAllString(p.html, " ")) }

// click fails unless the page has the button, and another page follows.
func (p *page) click(b button) {
	p.t.Helper()
	if !strings.Contains(p.html, fmt.Sprintf(`name="action" value=%q`, b)) {
		p.t.Fatalf("the page has no button to %s:\n%s", b, p.text())
	}
	p.load(http.MethodPost, url.Values{"action": {string(b)}})
}

func (p *page) load(method string, form url.Values) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.address, strings.NewReader(form.Encode()))
	if err != nil {
		p.t.Fatal(err)
	}
	request.AddCookie(&http.Cookie{Name: pagetest.Cookie, Value: pagetest.Caller})
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Sec-Fetch-Site", "same-origin")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatalf("the browser shows an error: %v", err)
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	body, err := io.ReadAll(response.Body)
	p.html = string(body)
	if err != nil || response.StatusCode != http.StatusOK {
		p.t.Fatalf("%s of the page: %s, %v\n%s", method, response.Status, err, p.text())
	}
}

// requireShown fails unless a page's or a screen's text has each argument's value.
func requireShown(t *testing.T, text string, arguments map[string]any) {
	t.Helper()
	for name, value := range arguments {
		if !strings.Contains(text, fmt.Sprint(value)) {
			t.Fatalf("the person cannot see that %s is %v:\n%s", name, value, text)
		}
	}
}
