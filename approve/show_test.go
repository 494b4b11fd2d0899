package approve_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

func asking(message, arguments string) pagetest.Pause {
	return pagetest.Pause{Arguments: arguments, Questions: []parked.Question{{Key: "k", Kind: journal.Require, Message: message}}}
}

func TestNoResponseIsCachedOrFramedOrSendsAReferrer(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	url := site.Park(pagetest.Pause{}).URL
	for _, got := range []response{
		get(t, url, ""), get(t, url, caller), get(t, url, other), get(t, url+"x", caller),
		post(t, url, caller, ""), post(t, url, caller, yes), get(t, url, caller),
	} {
		for name, want := range map[string]string{
			"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff",
		} {
			if got.header.Get(name) != want {
				t.Errorf("status %d has %s: %q", got.status, name, got.header.Get(name))
			}
		}
		if got.status != 303 {
			contains(t, got.header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "base-uri 'none'")
			lacks(t, got.header.Get("Content-Security-Policy"), "script-src", "unsafe")
			contains(t, got.body, "</html>")
		}
	}
}

func TestAnUnknownLinkSaysSo(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request := site.Park(pagetest.Pause{})
	for _, url := range []string{
		site.BaseURL + "//", site.BaseURL + "/" + strings.Repeat("a", 26), request.URL[:len(request.URL)-1], request.URL + "/x", request.URL + "%00",
		site.BaseURL + "x/" + request.Link, strings.TrimSuffix(site.BaseURL, "approve") + request.Link,
	} {
		get(t, url, caller).want(404, "not known").wantNoRequest()
		post(t, url, caller, yes).want(404)
	}
	contains(t, site.Log(), "no prefix stripped")
	wantUndecided(t, request)
}

func TestWhatAChatProgramAppendsToALinkIsIgnored(t *testing.T) {
	var signedInAt []string
	site := pagetest.New(t, approve.Options{SignIn: func(w http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
		signedInAt = append(signedInAt, r.URL.EscapedPath())
		return pagetest.SignIn(w, r)
	}})
	request := site.Park(pagetest.Pause{})
	for _, tail := range []string{"**", ".", ")", "/", ").", "%2A%2A", "_", "%60", "%3E", "%20", "。"} {
		get(t, request.URL+tail, caller).want(200, "Send the money?")
		get(t, request.URL+tail, "someone-else").want(403).wantNoRequest()
	}
	if to := post(t, request.URL+"**", caller, yes).want(303).header.Get("Location"); !request.Decision().Accepted || to != "/approve/"+request.Link {
		t.Errorf("the answer leads to %q", to)
	}
	if paths := slices.Compact(signedInAt); len(paths) != 1 || paths[0] != "/approve/"+request.Link {
		t.Errorf("a sign-in would come back to %q", paths)
	}
}

func TestThePageSaysOnlyWhatTheRecordsShow(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	taken := func(ago time.Duration, ending roundseal.Ending) parked.Decision {
		return parked.Decision{Accepted: true, TakenAt: time.Now().Add(-ago), Ending: string(ending)}
	}
	for _, c := range []struct {
		decision parked.Decision
		expired  bool
		want     string
	}{
		{parked.Decision{Accepted: true}, false, "ask it to try again"},
		{parked.Decision{Accepted: true}, true, "not used in time"},
		{parked.Decision{}, true, "will not run"},
		{parked.Decision{TakenAt: time.Now(), Ending: "finished"}, false, "will not run"},
		{taken(0, ""), false, "now running"},
		{taken(0, roundseal.EndingFinished), false, "has finished"},
		{taken(0, roundseal.EndingFinished), true, "has finished"},
		{taken(0, roundseal.EndingFailed), false, "the call failed"},
		{taken(0, roundseal.EndingPaused), false, "another question"},
		{taken(0, roundseal.EndingUnknown), false, "outcome is unknown"},
		{taken(0, "from a later release"), false, "outcome is unknown"},
		{taken(time.Hour, ""), true, "outcome is unknown"},
	} {
		request := site.Park(pagetest.Pause{TTL: map[bool]time.Duration{true: 20 * time.Millisecond}[c.expired]}).Settle(c.decision)
		if c.expired {
			request.Expire()
		}
		shown := get(t, request.URL, caller).want(200, c.want, "Send the money?")
		if lacks(t, shown.body, answerButtons...); c.want != "has finished" {
			lacks(t, shown.body, "has finished")
		}
	}
	// After this no the handler runs again, so the page must not promise that nothing will.
	tip := pagetest.Pause{Questions: []parked.Question{{Key: "tip", Message: "Add a tip?", Kind: journal.Confirm}}}
	lacks(t, get(t, site.Park(tip).Settle(parked.Decision{}).URL, caller).want(200, "Declined").body, "will not run")

	expired := site.Park(pagetest.Pause{TTL: 20 * time.Millisecond}).Expire()
	lacks(t, get(t, expired.URL, caller).want(410, "has expired", "try again").body, "<form")
}

func TestTextStaysText(t *testing.T) {
	const markup = `"'></title></textarea><a href=https://x.example>[x](https://x.example)<script>` + "\u202e"
	quoted, _ := json.Marshal(markup)
	fill := strings.NewReplacer("$", string(quoted))
	site := pagetest.New(t, approve.Options{})
	request := site.Park(pagetest.Pause{Tool: markup, Arguments: fill.Replace(`{$:$,"nested":[{$:$},{$:$}]}`), About: parked.Tool{
		Title: markup, Description: markup, Defaults: []parked.Default{{Path: []parked.Step{{Name: markup}}, Value: quoted}},
	}, Questions: []parked.Question{
		{Key: "sure", Kind: journal.Approve, Terms: &parked.Terms{Previews: []parked.Preview{{Title: markup, Text: []byte(markup)}}}},
		{Key: markup, Message: markup + "\n" + markup, Notice: markup, Schema: json.RawMessage(fill.Replace(
			`{"properties":{$:{"type":"string","description":$,"default":$},"b":{"type":"string","title":$,"enum":[$],"default":$}}}`))},
		{Key: "visit", Message: markup, URL: markup},
	}})
	open := get(t, request.URL, caller).want(200)
	post(t, request.URL, caller, yes).want(303)
	for _, shown := range []response{open, get(t, request.URL, caller).want(200)} {
		lacks(t, shown.main(), "<a href=", "<script", `href="https://x`)
		lacks(t, strings.Split(shown.body, "<style>")[0]+shown.text(), "\u202e")
		if n := strings.Count(shown.text(), `<a href=https://x.example>[x](https://x.example)<script>⟦U+202E⟧`); n < 18 {
			t.Errorf("the text is shown %d times:\n%s", n, shown.text())
		}
	}
}

func TestAVisitIsALinkOnlyToTheWeb(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	for url, host := range map[string]string{
		"https://pay.example/a?b=1":           "pay.example",
		"HTTP://localhost:8080/":              "localhost:8080",
		"https://bank.example@other.example/": "other.example",
		"https://b\u0430nk.example/":          "b%D0%B0nk.example",
		`https://other.example\@bank.example`: "",
		"javascript:alert(1)":                 "",
		"javascript://pay.example/%0aalert()": "",
		"data:text/html,hello":                "",
		"mailto:a@b.example":                  "",
		"//pay.example":                       "",
		"https:pay.example":                   "",
	} {
		shown := get(t, site.Park(pagetest.Pause{Questions: []parked.Question{{Key: "k", Message: "Pay.", URL: url}}}).URL, caller).want(200, url)
		if host == "" {
			lacks(t, shown.main(), "<a ")
		} else {
			contains(t, shown.body, `rel="noopener noreferrer">Open `+host+" in")
		}
	}
}

func TestEveryArgumentIsShownWholeAndOnce(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	long := strings.Repeat("a", 3000) + "MIDDLE" + strings.Repeat("z", 3000)
	arguments := fmt.Sprintf(`{"id":12345678901234567890,"text":%q,"to":"https://b.example/c","deep":{"x":[true,null,"é\\n\n"]}}`, long)
	message := describe.Call("files.send", "", []byte(arguments))
	for _, message := range []string{message, "It is large.\n" + message + "\nIt cannot be undone."} {
		pause := asking(message, arguments)
		pause.Tool = "files.send"
		text := get(t, site.Park(pause).URL, caller).text()
		for _, part := range []string{long, "12345678901234567890", "b.example", `3 items1. true2. null3. 1 line, and a final line breaké\n`, `Run "files.send" with these 4 arguments?`} {
			if n := strings.Count(text, part); n != 1 {
				t.Errorf("%.50q is shown %d times", part, n)
			}
		}
		if strings.HasPrefix(message, "It") {
			contains(t, text, "It is large.", "It cannot be undone.")
		}
	}
	get(t, site.Park(asking("Sure?", `[1,"a"]`)).URL, caller).want(200, `⟦not an object⟧2 items1. 12. "a"`)
	get(t, site.Park(asking("Sure?", `{"a":1,"a":2}`)).URL, caller).want(200, "a1", "a ⟦repeated name⟧2")
}

func TestAMessageThatOnlyLooksLikeTheArgumentsIsShownInFull(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	for _, message := range []string{
		"Run x with this argument?\n- amount: 999",
		"Run x with this argument?\n- amount: 10 and a fee",
		"Run `x` with no arguments?",
		strings.Repeat("A long first line. ", 50) + "The end.",
	} {
		get(t, site.Park(asking(message, `{"amount":10}`)).URL, caller).want(200, strings.Split(message, "\n")...)
	}
}

func TestANoticeIsShown(t *testing.T) {
	pause := asking("Sure?", "")
	pause.Questions[0].Notice = "This was already confirmed."
	get(t, pagetest.New(t, approve.Options{}).Park(pause).URL, caller).want(200, "This was already confirmed.")
}

func TestAPreviewKeepsBytesThatAreNoText(t *testing.T) {
	pause := asking("Sure?", "")
	pause.Questions[0].Terms = &parked.Terms{By: parked.ByCaller, Previews: []parked.Preview{{Text: []byte("a\xfe.txt")}, {Title: "Nothing"}}}
	get(t, pagetest.New(t, approve.Options{}).Park(pause).URL, caller).want(200, "Preview", "a⟦0xFE⟧.txt", "Nothing", "Empty")
}
