package gate_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"html"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/testkit/hostile"
)

// indented returns what a client is sent for the call's description.
func indented(t *testing.T, call gate.Call) string {
	t.Helper()
	message, found := describe.About(call.Tool, call.Title, call.Arguments).In(call.Describe())
	if !found || message.Before+message.After != "" {
		t.Fatalf("the description of %q is not found in itself", call.Arguments)
	}
	return message.Indented()
}

// The text is fingerprinted. The digest is of what the release c9ebea8 returns.
func TestDescribeStaysByteForByte(t *testing.T) {
	g, hash := hostile.Seeded(5), sha256.New()
	for i := range 20000 {
		arguments := g.Arguments()
		if i%100 == 0 {
			arguments = `{"a":[` + arguments + `,"` + strings.Repeat(`é\n`, 990+i/1000) + `"]}`
		}
		_, _ = fmt.Fprintln(hash, gate.Call{Tool: g.Text(), Title: g.Text(), Arguments: []byte(arguments)}.Describe())
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)); got != "32d1dd33ccd5bb9a8a9f672fa39d4723ac256ff080833b4ceedf92dce5cd984a" {
		t.Errorf("the digest is %s", got)
	}
}

func TestDifferentArgumentsNeverReadTheSame(t *testing.T) {
	g, flat, asSent := hostile.Seeded(1), map[string]string{}, map[string]string{}
	for range 20000 {
		arguments := g.Arguments()
		for text, seen := range map[string]map[string]string{
			described(arguments): flat, "sent: " + indented(t, gate.Call{Tool: "pay", Arguments: []byte(arguments)}): asSent,
		} {
			if other, ok := seen[text]; ok && arghash.Sum([]byte(other)) != arghash.Sum([]byte(arguments)) {
				t.Fatalf("%q and %q both read\n%s", other, arguments, text)
			}
			seen[text] = arguments
		}
	}
	if len(flat) < 5000 {
		t.Errorf("only %d texts were compared", len(flat))
	}
}

func TestSpellingsWithOneHashReadTheSame(t *testing.T) {
	g, compared := hostile.Seeded(2), 0
	for range 3000 {
		arguments := g.Object(2)
		var value any
		if json.Unmarshal([]byte(arguments), &value) != nil {
			continue
		}
		respelled, _ := json.MarshalIndent(value, " ", "\t")
		respelled = bytes.ReplaceAll(respelled, []byte("é"), []byte(`\u00e9`))
		if arghash.Sum(respelled) != arghash.Sum([]byte(arguments)) {
			continue
		}
		if compared++; described(string(respelled)) != described(arguments) {
			t.Fatalf("%s and %s read differently", arguments, respelled)
		}
	}
	if compared < 1000 {
		t.Errorf("only %d pairs were compared", compared)
	}
}

// unseen reports whether r is a control, format, separator or default-ignorable
// character, other than the space and the line feed.
func unseen(r rune) bool {
	return r != ' ' && r != '\n' &&
		unicode.In(r, unicode.C, unicode.Z, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

var (
	markup = regexp.MustCompile(`(?i)<[a-z/!?]|\]\(|:/|//|www\.|mailto:[^ ]| {10}`)
	// A line starts with our indentation and a marker. That of a string may go on with its own.
	lineStart = regexp.MustCompile("\n *(- (`?\" {1,32})?|\\d+\\. )")
	codeSpan  = regexp.MustCompile("`[^`\n]*`")
)

// checkText holds the text of any call to what Describe promises.
func checkText(t *testing.T, call gate.Call) {
	t.Helper()
	root, flat, sent := describe.Arguments(call.Arguments), call.Describe(), indented(t, call)
	count := len(root.Items)
	if root.Kind != describe.Object {
		count = 1
	}
	if strings.Count(flat, "\n") != count || len(lineStart.FindAllString(sent, -1)) != strings.Count(sent, "\n") {
		t.Fatalf("%q has a line that is no part of a list:\n%s\n%s", call.Arguments, flat, sent)
	}
	for text, unindented := range map[string]string{flat: flat, sent: lineStart.ReplaceAllString(sent, "\n")} {
		for fault, found := range map[string]bool{
			"a character that cannot be seen": !utf8.ValidString(text) || strings.ContainsFunc(text, unseen),
			"a line that is no argument":      strings.Count(text, "\n- ") != count,
			"markup or a link":                markup.MatchString(unindented) || html.UnescapeString(text) != text,
			"Markdown outside a code span":    strings.ContainsAny(codeSpan.ReplaceAllString(text, ""), "`\\*~@"),
		} {
			if found {
				t.Fatalf("%q, %q, %q has %s:\n%s", call.Tool, call.Title, call.Arguments, fault, text)
			}
		}
	}
}

func TestNothingPosesAsALineOrALink(t *testing.T) {
	g := hostile.Seeded(3)
	for range 5000 {
		checkText(t, gate.Call{Tool: g.Text(), Title: g.Text() + g.Text(), Arguments: []byte(g.Arguments())})
	}
}

func TestEachCharacterIsReadableOrEscaped(t *testing.T) {
	for r := rune(0x80); r <= unicode.MaxRune; r++ {
		// The planes between hold only ideographs and what is unassigned or private.
		if !utf8.ValidRune(r) || r >= 0x20000 && r>>12 != 0xe0 && r%251 != 0 {
			continue
		}
		shown := strings.ContainsRune(described(`{"s":"`+string(r)+`"}`), r)
		readable := unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.P, unicode.S) && !unseen(r) && r != '\u2800'
		if shown != readable {
			t.Fatalf("%U: shown as it is: %t", r, shown)
		}
	}
}

func TestDescribeTakesMemoryInProportion(t *testing.T) {
	for shape, build := range map[string]func(n int) string{
		"deep arrays": func(n int) string {
			return strings.Repeat(`["padding",`, n) + "0" + strings.Repeat("]", n)
		},
		"deep objects":   func(n int) string { return strings.Repeat(`{"a":`, n) + "0" + strings.Repeat("}", n) },
		"never closed":   func(n int) string { return strings.Repeat(`{"a":`, n) },
		"repeated names": func(n int) string { return "{" + strings.Repeat(`"a":"&<",`, n) + `"a":0}` },
	} {
		allocated := func(n int) uint64 {
			arguments := build(n)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			indented(t, gate.Call{Arguments: []byte(arguments)})
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := allocated(900), allocated(9000); large > 30*small {
			t.Errorf("%s: ten times the input takes %d bytes, up from %d", shape, large, small)
		}
	}
	tooDeep := strings.Repeat("[", 100000) + "7" + strings.Repeat("]", 100000)
	if !strings.Contains(described(tooDeep), tooDeep) {
		t.Error("nesting past the decoder's limit is not shown whole")
	}
}

func FuzzDescribe(f *testing.F) {
	g := hostile.Seeded(4)
	for range 30 {
		f.Add(g.Text(), g.Text(), []byte(g.Arguments()))
	}
	f.Add("pay", "Pay", []byte(`{"amount":1,"next":{"kind":"a"},"parts":[{"note":"b"}],"by_id":{"1":{}}}`))
	f.Fuzz(func(t *testing.T, tool, title string, arguments []byte) {
		call := gate.Call{Tool: tool, Title: title, Arguments: arguments}
		checkText(t, call)
		hashed := gate.Call{Tool: tool, Title: title, Arguments: arghash.Form(arguments)}
		if call.Describe() != hashed.Describe() {
			t.Fatalf("%q reads unlike its hashed form", arguments)
		}
		// What Decode accepts, a handler reads alike whether or not it ignores case.
		type fields struct {
			Amount int64    `json:"amount"`
			Kind   string   `json:"kind"`
			Next   *fields  `json:"next"`
			Parts  []fields `json:"parts"`
		}
		var got, exact fields
		if call.Decode(&got) == nil {
			if err := jsonv2.Unmarshal(hashed.Arguments, &exact); err != nil || !reflect.DeepEqual(got, exact) {
				t.Fatalf("%q: Decode gives %+v, and an exact reader %+v, %v", arguments, got, exact, err)
			}
		}
	})
}
