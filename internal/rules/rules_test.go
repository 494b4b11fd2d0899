package rules

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/ask/asktest"
	"github.com/roundseal/roundseal/gate"
)

// setOf takes rules as "ACTION RULE".
func setOf(t *testing.T, flags ...string) (set Set) {
	t.Helper()
	for _, flag := range flags {
		action, text, _ := strings.Cut(flag, " ")
		rule, err := Parse(Action(action), text)
		if err != nil {
			t.Fatal(err)
		}
		set = append(set, rule)
	}
	return set
}

func TestARuleThatCannotWorkIsRefusedInOneLine(t *testing.T) {
	for text, want := range map[string]string{
		"": "names no tool", "--ask": "names no tool", "a,b": "repeat --deny", "a, b": "repeat --deny", "a|b": "repeat --deny",
		"a b": "no space", "a\u00a0b": "no space", "a when true": "no space", "a iffy": "no space", "a IF true": "no space",
		"'*'": "no quotes", "“a”": "no quotes", "\ufeffa": "does not print", "a\xff": "does not print",
		"a if": "no condition", "a if args.x = 1": "at character 8", "a if path == 1": "undeclared reference to 'path';",
		"a if size(args)": "true or false", `a if 1 == "1"`: "'=='", `a if args.p.matches("(")`: "invalid matches",
		`a if args.p.under("~/work")`: "absolute path", `a if args.p.under("tmp")`: "absolute path", "a if args.p.under(/tmp)": "at character",
		`a if args.p.under("/tmp/*")`: "expands no", `a if args.p.under("/home/$USER")`: "expands no",
	} {
		if _, err := Parse(Deny, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		"*": "a a.b axb A if a\nb", " a\t": "a", "a*": "a a.b axb a\nb", "a.b": "a.b", "a?b": "", "if": "if",
		"a  if(true)": "a", "a\nif\ntrue": "a", "a\u00a0if true": "a",
	} {
		var got []string
		for _, tool := range []string{"a", "a.b", "axb", "A", "if", "a\nb"} {
			if setOf(t, "ask "+text)[0].Names(tool) {
				got = append(got, tool)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q matches %q", text, got)
		}
	}
}

func TestConditions(t *testing.T) {
	const yes, no, unjudged = "true true", "false true", "false false"
	many := func(n int) string { return `{"l":[` + strings.Repeat("1,", n) + `1]}` }
	for condition, cases := range map[string]map[string]string{
		`args.path.under("/tmp/s/")`: {
			`{"path":"/tmp/s/a"}`: yes, `{"path":"/tmp/s"}`: yes, `{"path":"//tmp/./s/..a"}`: yes, `{"path":"/tmp/x/../s/a"}`: yes,
			`{"path":"/tmp/s/a","text":"` + strings.Repeat("x", 4<<20) + `"}`: yes,
			`{"path":"/tmp/s2"}`: no, `{"path":"/tmp/s/../a"}`: no, `{"path":"/tmp"}`: no,
			`{"path":"tmp/s/a"}`: unjudged, `{"path":"~/a"}`: unjudged, `{"path":""}`: unjudged, `{"path":"/a\u0000/../tmp/s/a"}`: unjudged,
			`{}`: unjudged, ``: unjudged, `[]`: unjudged, `"{}"`: unjudged, `{"path":1}`: unjudged, `{"path":["/tmp/s"]}`: unjudged, `{"Path":"/tmp/s"}`: unjudged,
			`{"path":"/tmp/s","path":"/"}`: unjudged, `{"path":"/tmp/s","PATH":"/"}`: unjudged, `{"path":"/tmp/s","x":"\ud800"}`: unjudged,
		},
		`args.a.under(args.b)`:           {`{"a":"/x","b":"/"}`: yes, `{"a":"/x","b":"."}`: unjudged, `{"a":"x","b":"x"}`: unjudged},
		`has(args.force)`:                {`{"force":null}`: yes, `{}`: no, `null`: no, `{"Force":true}`: unjudged},
		`!("force" in args)`:             {`{}`: yes, `{"force":1}`: no, `{"FORCE":1}`: unjudged},
		`has(args.o.force)`:              {`{"o":{}}`: no, `{"o":{"Force":1}}`: unjudged, `{"o":"{\"force\":1}"}`: unjudged},
		`args.l.exists(o, has(o.force))`: {`{"l":[{}]}`: no, `{"l":[{"Force":1}]}`: unjudged, `{"l":"[]"}`: unjudged},
		`args.force`:                     {`{"force":true}`: yes, `{"force":false}`: no, `{"force":1}`: unjudged},
		`args.force == true`:             {`{"force":true}`: yes, `{"force":false}`: no, `{"force":"true"}`: unjudged, `{"force":1}`: unjudged, `{"force":null}`: unjudged},
		`"prod" != args.env`:             {`{"env":"dev"}`: yes, `{"env":"prod"}`: no, `{"env":["prod"]}`: unjudged},
		`args.x != null`:                 {`{"x":1}`: yes, `{"x":null}`: no, `{}`: unjudged},
		`args.x == null`:                 {`{"x":1}`: no, `{"x":null}`: yes},
		`args.id in [1, 2]`:              {`{"id":2.0}`: yes, `{"id":3}`: no, `{"id":"1"}`: unjudged},
		`"prod" in args.l`:               {`{"l":[1,"prod"]}`: yes, `{"l":[]}`: no, `{"l":[["prod"]]}`: unjudged, `{"l":"prod"}`: unjudged},
		`args.l == [1]`:                  {`{"l":[1]}`: yes, `{"l":[1,2]}`: no, `{"l":["1"]}`: unjudged},
		`args.o == {"a": 1}`:             {`{"o":{"A":1}}`: unjudged},
		`args.n > 100`:                   {`{"n":100.5}`: yes, `{"n":1e30}`: yes, `{"n":100}`: no, `{"n":"101"}`: unjudged, `{"n":1e999}`: unjudged},
		`args.n == 9007199254740993`:     {`{"n":9007199254740993}`: yes, `{"n":9007199254740992}`: no},
		`args.a > 0 && args.b > 0`:       {`{"b":0}`: no, `{"b":1}`: unjudged},
		`type(args.l) == list`:           {`{"l":[]}`: yes, `{"l":{}}`: no, `{"l":"[]"}`: no},
		`size(args.l) > 0`:               {many(1000): yes, many(maxValues): unjudged},

		`has(args.o) && has(args.o.force)`: {`{"__proto__":{"o":{"force":1}}}`: unjudged, `{"o":{"__proto__":{"force":1}}}`: unjudged, `{"x":{"__proto__":1}}`: no},
		`args.id == 1234567890123456768`: {
			`{"id":1234567890123456768}`: yes, `{"id":1234567890123456800}`: no, `{"id":1,"x":1e18}`: no,
			`{"id":1.2345678901234568e18}`: unjudged, `{"id":1234567890123456800.0}`: unjudged, `{"id":1234567890123456769.0}`: unjudged,
		},
		`args.id == 18446744073709551615u`:     {`{"id":18446744073709551615}`: yes, `{"id":18446744073709551614}`: no, `{"id":18446744073709551616}`: unjudged},
		`args.n % 2 == 0`:                      {`{"n":2.0}`: yes, `{"n":1e2}`: yes},
		`args.l.all(a, args.l.all(b, a == b))`: {many(10): yes, many(500): unjudged, many(5000): unjudged},
	} {
		rule := setOf(t, "ask t if "+condition)
		for arguments, want := range cases {
			v := rule.judge(gate.Call{Tool: "t", Arguments: []byte(arguments)})
			if got := fmt.Sprint(v.by != nil, v.unjudged == nil); got != want {
				t.Errorf("%s with %.80s: holds and is judged: %s", condition, arguments, got)
			}
		}
	}
}

func TestWhichRuleWins(t *testing.T) {
	const cannot = " t if args.missing"
	for _, c := range []struct {
		rules                 []string
		readOnly, destructive Action
	}{
		{nil, Allow, Ask},
		{[]string{"deny other", "allow t if false"}, Allow, Ask},
		{[]string{"allow *"}, Allow, Allow},
		{[]string{"allow t", "ask *"}, Ask, Ask},
		{[]string{"allow t", "ask t", "deny *"}, Deny, Deny},
		{[]string{"allow" + cannot}, Allow, Ask},
		{[]string{"allow" + cannot, "allow t"}, Allow, Allow},
		{[]string{"allow *", "ask" + cannot}, Ask, Ask},
		{[]string{"allow *", "deny" + cannot}, Ask, Ask},
		{[]string{"deny" + cannot, "deny t"}, Deny, Deny},
	} {
		set := setOf(t, c.rules...)
		readOnly, destructive := set.judge(gate.Call{Tool: "t", ReadOnly: true}), set.judge(gate.Call{Tool: "t", Destructive: true})
		if readOnly.action != c.readOnly || destructive.action != c.destructive {
			t.Errorf("%q: %s and %s", c.rules, readOnly.action, destructive.action)
		}
	}
}

func TestTheQuestionSaysWhichRuleAskedAndOffersAGrantOnlyForThose(t *testing.T) {
	const large, all = "--ask 't if args.n > 5'", "--ask '*'"
	for _, c := range []struct {
		rules                []string
		arguments, key, says string
		grant                bool
	}{
		{nil, `{}`, "destructive", "", true},
		{[]string{"ask t if args.n > 5", "ask *", "ask *"}, `{"n":1}`, all, "Asked by " + all + ".", true},
		{[]string{"ask t if args.n > 5", "ask *"}, `{"n":9}`, all + " and " + large, "Asked by " + all + " and " + large + ".", true},
		{[]string{"ask t if args.n > 5", "ask *"}, `{}`, "cannot be judged by " + large, "Asked by " + all + ".\nThese arguments cannot be judged by " + large + ".", false},
		{[]string{"allow t if args.n < 5"}, `{}`, "cannot be judged by --allow 't if args.n < 5'", "These arguments cannot be judged by --allow 't if args.n < 5'.", false},
	} {
		call := gate.Call{Tool: "t", Destructive: true, Arguments: []byte(c.arguments)}
		g := Gate{Rules: setOf(t, c.rules...), GrantFor: 1e12}
		q := g.question(call, g.Rules.judge(call))
		if q.Key != c.key || strings.TrimPrefix(q.Message, call.Describe()) != strings.TrimSuffix("\n"+c.says, "\n") || q.GrantFor > 0 != c.grant {
			t.Errorf("%q with %s: %+v", c.rules, c.arguments, q)
		}
	}
}

func TestTheGateActsOnTheVerdict(t *testing.T) {
	var denied []string
	g := Gate{Rules: setOf(t, "deny rm if args.secret > 0", "ask *"), Denied: func(call gate.Call, by Set) {
		denied = append(denied, call.Tool+" "+by.String())
	}}
	run := func(tool, arguments string, answers ...asktest.Answer) error {
		_, err := asktest.Run(t.Context(), func(ctx context.Context) error {
			return g.Check(ctx, gate.Call{Tool: tool, Arguments: []byte(arguments)})
		}, answers...)
		return err
	}
	if err := run("rm", `{"secret":1}`); !errors.Is(err, errDenied) || fmt.Sprint(denied) != "[rm --deny 'rm if args.secret > 0']" {
		t.Error(err, denied)
	}
	if yes, no := run("ls", `{}`, asktest.Confirm("--ask '*'")), run("ls", `{}`, asktest.Decline("--ask '*'")); yes != nil || no == nil {
		t.Error(yes, no)
	}
	if err := run("ls", `{"l":[`+strings.Repeat("1,", 1<<20)+`1]}`); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Error(err)
	}
}
