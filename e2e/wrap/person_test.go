//go:build unix

package wrap

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

const (
	yes = `{"action":"accept","content":{"confirm":true}}`
	no  = `{"action":"decline"}`
)

// question returns wrap's next question to an old client.
func (c *client) question() message {
	c.t.Helper()
	return c.hear("wrap's question", func(m message) bool { return m.isWraps() || m.Method == "" }).has(ownPrefix, "elicitation/create")
}

// approve sends a call, says yes to each wrap, and returns the id that its response will have.
func (c *client) approve(call ...string) (id string) {
	c.t.Helper()
	if c.meta == "" {
		id = c.begin("tools/call", call...)
		for range c.wraps {
			c.reply(c.question(), yes)
		}
		return id
	}
	var resume []string
	for range c.wraps {
		c.aside(func() { resume = []string{c.call(append(resume, call...)...).has(`"confirm"`).answered(yes)} })
	}
	return c.begin("tools/call", append(resume, call...)...)
}

// decline sends an old client's call aside, says no to it, and checks that the response has these parts.
func (c *client) decline(call string, parts ...string) {
	c.t.Helper()
	c.aside(func() {
		id := c.begin("tools/call", call)
		c.reply(c.question(), no)
		c.await(id).has(parts...).has("declined")
	})
}

// answered returns the members that resume a pause with one question.
func (m message) answered(answer string) string {
	m.t.Helper()
	for key := range m.Result.InputRequests {
		return fmt.Sprintf(`"inputResponses":{%q:%s}, "requestState":%q`, key, answer, m.Result.RequestState)
	}
	m.t.Fatal("it is no pause: ", m.line)
	return ""
}

// A browser is a script for sh that writes each link to a file beside it.
type browser string

func newBrowser(t *testing.T) browser {
	script := filepath.Join(t.TempDir(), "browser")
	writeFile(t, script, `echo "$1" >"$0.link"`)
	return browser(script)
}

var input = regexp.MustCompile(`<input [^>]*name="([^"]+)"`)

// submit waits for a page that shows a text, types in its fields, and clicks a button.
func (b browser) submit(t *testing.T, shown, typed, button string) {
	t.Helper()
	path := string(b) + ".link"
	eventually(t, "a page opens", func() bool { return strings.HasSuffix(contentOf(path), "\n") })
	link := strings.TrimSpace(contentOf(path))
	testserver.Require(t, os.Remove(path))
	page, form := load(t, http.MethodGet, link, nil), url.Values{"action": {button}}
	if !strings.Contains(page, shown) || !strings.Contains(page, fmt.Sprintf(`name="action" value=%q`, button)) {
		t.Fatalf("the page lacks %q, or the button %s:\n%s", shown, button, page)
	}
	for _, field := range input.FindAllStringSubmatch(page, -1) {
		form.Set(field[1], typed)
	}
	load(t, http.MethodPost, link, form)
}

func load(t *testing.T, method, link string, form url.Values) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, link, strings.NewReader(form.Encode()))
	testserver.Require(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Sec-Fetch-Site", "same-origin")
	response, err := http.DefaultClient.Do(request)
	testserver.Require(t, err)
	defer response.Body.Close() //nolint:errcheck // it is only read
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s of the page: %s, %v\n%s", method, response.Status, err, page)
	}
	return html.UnescapeString(string(page))
}
