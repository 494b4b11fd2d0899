package approve_test

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

func (r response) title() string {
	return html.UnescapeString(regexp.MustCompile(`<title>(.*)</title>`).FindStringSubmatch(r.body)[1])
}

func TestEachRequestHasATitleOfItsOwn(t *testing.T) {
	site, titles := pagetest.New(t, approve.Options{}), map[string]bool{}
	for i := range 10 {
		short := site.Park(asking("Sure?", fmt.Sprintf(`{"body":"a\nb","branch":"fix-%d"}`, i)))
		if title := get(t, short.URL, caller).title(); !strings.HasPrefix(title, fmt.Sprintf("fix-%d, a · transfer · Example Bank", i)) {
			t.Error(title)
		}
		// These differ only where no title has room for it.
		long := site.Park(asking("Sure?", fmt.Sprintf(`{"body":"%s%d%[1]s"}`, strings.Repeat("x", 500), i)))
		title := get(t, long.URL, caller).title()
		if titles[title] || len(title) > 100 {
			t.Error(title)
		}
		titles[title] = true
		lacks(t, get(t, short.URL, other).title(), "fix-", "transfer")
	}
}

func TestATitleLeavesOutWhatIsNamedLikeASecret(t *testing.T) {
	request := pagetest.New(t, approve.Options{}).Park(asking("Sure?", `{"apiKey":"s1","password":"s2","secrets":{"db":"s3"},"user":"ada"}`))
	if title := get(t, request.URL, caller).title(); !strings.HasPrefix(title, "ada · transfer") {
		t.Error(title)
	}
}
