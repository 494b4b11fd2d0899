package approve_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

func TestAFieldTakesWhatBrowsersSend(t *testing.T) {
	const misfit, leftOut = "misfit", ""
	const text, number, integer, boolean = `"type":"string"`, `"type":"number"`, `"type":"integer"`, `"type":"boolean"`
	const moment, many = text + `,"format":"date-time"`, `"type":"array","items":{"enum":["a","b"]}`
	for _, c := range []struct {
		schema       string
		required     bool
		posted, want string
	}{
		{text, true, "x=+a+", `" a "`},
		{text, true, "x=a%0D%0Ab", `"a\nb"`},
		{text + `,"maxLength":3`, true, "x=a%0D%0Ab", `"a\nb"`},
		{text, true, "x=", misfit},
		{text, true, "", misfit},
		{text, true, "x=+%09%C2%A0%E2%80%8B%0D%0A", misfit},
		{text, false, "x=+", `" "`},
		{text + `,"enum":[" ","b"]`, true, "x=+", `" "`},
		{text, true, "x=a&x=b", misfit},
		{text, false, "x=", leftOut},
		{text + `,"default":"d"`, false, "x=", `""`},
		{text + `,"default":"d"`, false, "", `"d"`},
		{text + `,"default":"d","minLength":1`, false, "x=", `"d"`},
		{text + `,"format":"email"`, false, "x=", leftOut},
		{text + `,"format":"email"`, false, "x=nobody", misfit},
		{text + `,"format":"date"`, true, "x=2027-02-30", misfit},

		{number, false, "x=", leftOut},
		{number + `,"default":2`, false, "x=", "2"},
		{number, true, "x=", misfit},
		{number, true, "x=0", "0"},
		{number, true, "x=007", "7"},
		{number, true, "x=-.5", "-0.5"},
		{number, true, "x=1E%2B3", "1000"},
		{number, true, "x=10.50", "10.50"},
		{number, true, "x=0.0000001", "0.0000001"},
		{number, true, "x=123456789012.345", "123456789012.345"},
		{number, true, "x=12345678901234.567", misfit},
		{number, true, "x=1.00000000000000001", misfit},
		{number, true, "x=9007199254740993", misfit},
		{number, true, "x=1e-400", misfit},
		{integer, true, "x=5.00000000000000001", misfit},
		{number, true, "x=-", misfit},
		{number, true, "x=e5", misfit},
		{number, true, "x=1,5", misfit},
		{number, true, "x=NaN", misfit},
		{number, true, "x=1e999", misfit},
		{number, false, "x=1%2C%22y%22%3A2", misfit},
		{integer, true, "x=5.0", "5"},
		{integer, true, "x=5.5", misfit},
		{integer, true, "x=9007199254740993", misfit},
		{integer + `,"maximum":9`, true, "x=10", misfit},

		{boolean, true, "", "false"},
		{boolean + `,"default":true`, false, "", "false"},
		{boolean, true, "x=true", "true"},
		{boolean, true, "x=on", "true"},
		{boolean, true, "x=false", "false"},
		{boolean, true, "x=perhaps", misfit},

		{moment, true, "x=2027-01-31T09:00", `"2027-01-31T09:00:00Z"`},
		{moment, true, "x=2027-01-31T09:00:05.25", `"2027-01-31T09:00:05.25Z"`},
		{moment, true, "x=2027-01-31T09:00:00%2B01:00", `"2027-01-31T09:00:00+01:00"`},
		{moment, true, "x=2027-01-31", misfit},
		{moment, false, "x=", leftOut},

		{text + `,"enum":["a","b"]`, true, "x=c", misfit},
		{text + `,"enum":["a","b"]`, false, "x=", leftOut},
		{text + `,"enum":["","b"]`, true, "x=", `""`},
		{text + `,"enum":["a\r\nb"]`, true, "x=a%0D%0Ab", `"a\r\nb"`},
		{many, true, "x=a", `["a"]`},
		{many, true, "x=a&x=b", `["a","b"]`},
		{many, true, "x=a&x=a", misfit},
		{many, true, "x=c", misfit},
		{many, true, "", `[]`},
		{many, false, "", leftOut},
		{many + `,"default":["a"]`, false, "", `[]`},
		{many + `,"minItems":1`, true, "", misfit},
	} {
		required := map[bool]string{true: `"x"`}[c.required]
		request := pagetest.New(t, approve.Options{}).Park(pagetest.Form(`{"required":[` + required + `],"properties":{"x":{` + c.schema + `}}}`))
		status := post(t, request.URL, caller, yes+"&unasked=1&"+c.posted).status
		got, want := misfit, c.want
		if decision := request.Decision(); decision != nil {
			got = string(decision.Contents["form"])
		}
		if want == leftOut {
			want = "{}"
		} else if want != misfit {
			want = `{"x":` + want + `}`
		}
		if got != want || (status == 422) != (got == misfit) {
			t.Errorf("%+v: status %d, and %s", c, status, got)
		}
	}
}

func TestAMisfitIsShownWithWhatWasTyped(t *testing.T) {
	request := pagetest.New(t, approve.Options{}).Park(pagetest.Form(pagetest.EveryField))
	const typed = "&name=%22%3E%3Cb%3E&note=%0D%0A%3C/textarea%3E&count=13&email=nobody&size=s&currency=JPY&tell=letter&when=2027-01-31T09:00"
	again := post(t, request.URL, caller, yes+typed).want(422, "Nothing was sent yet", "Enter a whole number from 1 to 12.", "Enter an email address.")
	contains(t, again.body, `value="&#34;&gt;&lt;b&gt;"`, ">\n\n&lt;/textarea&gt;</textarea>", `aria-invalid="true" value="13"`, `value="nobody"`,
		`value="s" type="radio" required checked`, `value="JPY" selected`, `value="letter" type="checkbox" checked`, `value="2027-01-31T09:00"`)
	lacks(t, again.body, "<b>", `value="true" checked`, `value="email" type="checkbox" checked`)
	wantUndecided(t, request)

	post(t, request.URL, caller, no+typed).want(303)
	if decision := request.Decision(); decision.Accepted || decision.Contents != nil {
		t.Errorf("a no became %+v", decision)
	}
}

func TestAMisfitSaysWhatIsWrong(t *testing.T) {
	request := pagetest.New(t, approve.Options{}).Park(pagetest.Form(pagetest.EveryField))
	again := post(t, request.URL, caller, yes+"&name=+++&rate=12345678901234.567&day=20277-01-31&when=20277-01-31T09:00").
		want(422, "Enter more than spaces.", "more digits than can be passed on", "year has four digits, such as", "year has four digits, and a time")
	contains(t, again.body, `value="12345678901234.567"`, `max="9999-12-31"`, `max="9999-12-31T23:59"`)
}

func TestABrowserIsRedirectedToItsMisfit(t *testing.T) {
	site := pagetest.New(t, approve.Options{})
	request, browser := site.Park(pagetest.Form(pagetest.EveryField)), []string{"Sec-Fetch-Mode", "navigate"}
	draft := request.URL + "?draft"
	lacks(t, get(t, draft, caller).want(200).text(), "Nothing was sent yet")
	for _, name := range []string{"Ada", "Grace"} {
		if to := post(t, request.URL, caller, yes+"&name="+name, browser...).want(303).header.Get("Location"); !strings.HasSuffix(draft, to) {
			t.Fatalf("it leads to %q", to)
		}
		contains(t, get(t, draft, caller).want(422, "Nothing was sent yet").body, `value="`+name+`"`)
	}
	lacks(t, get(t, request.URL, caller).want(200).body+get(t, draft, other).want(403).body, "Grace")
	wantUndecided(t, request)

	site.Store.FailWrites.Store(true)
	contains(t, post(t, draft, caller, yes+"&name=Joan", browser...).want(422).body, `value="Joan"`)
	site.Store.FailWrites.Store(false)

	post(t, draft, caller, no, browser...).want(303)
	get(t, draft, caller).want(200, "Declined")
	if to := post(t, draft, caller, yes, browser...).want(303).header.Get("Location"); !strings.HasSuffix(request.URL+"?unused", to) {
		t.Fatalf("a second answer leads to %q", to)
	}
	get(t, request.URL+"?unused", caller).want(409, "Declined", "was not used")
}

func TestAFieldNamedLikeTheButtonsDoesNotDecide(t *testing.T) {
	request := pagetest.New(t, approve.Options{}).Park(pagetest.Form(`{"properties":{"action":{"type":"string"},"action_":{"type":"string"},"a\nb":{"type":"string"}}}`))
	contains(t, get(t, request.URL, caller).body, `name="action_"`, `name="action__"`, `name="q1-3"`)
	post(t, request.URL, caller, "action_=decline&action__=2&q1-3=3&"+yes).want(303)
	if got := string(request.Decision().Contents["form"]); got != `{"a\nb":"3","action":"decline","action_":"2"}` {
		t.Errorf("the content is %s", got)
	}
}

func TestOnePostAnswersTheWholePause(t *testing.T) {
	schema := json.RawMessage(`{"required":["city"],"properties":{"city":{"type":"string"}}}`)
	request := pagetest.New(t, approve.Options{}).Park(pagetest.Pause{Questions: []parked.Question{
		{Key: "from", Message: "From where?", Schema: schema},
		{Key: "to", Message: "To where?", Schema: schema},
		{Key: "pay", Message: "Pay first.", URL: "https://pay.example/1"},
		{Key: "sure", Message: "Book it?", Kind: journal.Require, Schema: json.RawMessage(`{"properties":{"confirm":{"type":"boolean"}}}`)},
	}})
	lacks(t, get(t, request.URL, caller).want(200, "these 4 questions", "From where?", "To where?", "Pay first.", "Book it?").body, "confirm")
	post(t, request.URL, caller, yes+"&q1.city=Oslo").want(422)
	post(t, request.URL, caller, yes+"&q1.city=Oslo&q2.city="+url.QueryEscape("Köln")).want(303)

	got, _ := json.Marshal(request.Answers(request.Decision()))
	const want = `{"from":{"action":"accept","content":{"city":"Oslo"}},"pay":{"action":"accept"},` +
		`"sure":{"action":"accept","content":{"confirm":true}},"to":{"action":"accept","content":{"city":"Köln"}}}`
	if string(got) != want {
		t.Errorf("the answers are %s", got)
	}
	get(t, request.URL, caller).want(200, "Oslo", "Köln")
}
