package web

import (
	"encoding/xml"
	"fmt"
	"html"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/hostile"
)

func draw(arguments string) string {
	if drawn := argumentsOf(new(describe.Arguments([]byte(arguments))), parked.Tool{}); drawn != nil {
		return string(drawn.HTML)
	}
	return ""
}

var (
	inlineTags = regexp.MustCompile(`</?(mark|bdo|q|i|code)\b[^>]*>|<bdi dir="ltr">|</bdi>|<span class="(part|tab|size)">|</span>`)
	anyTag     = regexp.MustCompile(`<[^>]*>`)
	unseenEnd  = regexp.MustCompile(`[ \x{a0}\x{3000}]+(\n|<|$)`)
)

// seen keeps what a reader can tell without colours: the layout, the visible characters,
// and where a word is shaded.
func seen(markup string) string {
	markup = unseenEnd.ReplaceAllString(inlineTags.ReplaceAllString(markup, ""), "$1")
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			return r
		}
		return -1
	}, strings.ReplaceAll(markup, "\u00a0", " "))
}

// sorted is the same for arguments that differ only in the order of distinct names.
func sorted(v describe.Value) string {
	var items []string
	for _, item := range v.Items {
		items = append(items, sorted(item))
	}
	if v.Kind == describe.Object && !slices.ContainsFunc(v.Items, func(m describe.Value) bool { return m.Repeated }) {
		slices.Sort(items)
	}
	return fmt.Sprintf("%q %q %d %t %t %q", v.Name, v.Text, v.Kind, v.NameAsSent, v.TextAsSent, items)
}

func TestDifferentArgumentsNeverLookTheSame(t *testing.T) {
	g, looks := hostile.Seeded(1), map[string]string{}
	check := func(arguments string) {
		look := seen(draw(arguments))
		if other, ok := looks[look]; ok && sorted(describe.Arguments([]byte(other))) != sorted(describe.Arguments([]byte(arguments))) {
			t.Fatalf("%+q and %+q both look like\n%s", other, arguments, look)
		}
		looks[look] = arguments
	}
	for _, value := range []string{
		`5`, `"5"`, `"5 "`, `" 5"`, `"5\n"`, `"5 \n"`, `"5\r\n"`, `"5\n\n"`, `[5]`, `[[5]]`, `{"":5}`, `null`, `"null"`, `""`, `[]`, `{}`, `"empty list"`,
		`"10 000"`, `"10\u00a0000"`, `"❤"`, `"❤\ufe0f"`, `"a\u200db"`, `"ab"`, `"a⟦U+200D⟧b"`, `"a␣"`, `"a "`, `["a","b"]`, `["a\" \"b"]`,
	} {
		check(`{"a":` + value + `}`)
	}
	for range 20000 {
		check(g.Arguments())
		check(fmt.Sprintf(`{"a":%+q}`, strings.ReplaceAll(g.Text(), "🎉", "")))
	}
	if len(looks) < 10000 {
		t.Errorf("only %d were compared", len(looks))
	}
}

// structure returns the elements that lay a drawing out, and fails unless all are closed in order.
func structure(t *testing.T, markup string) (names []string) {
	t.Helper()
	decoder := xml.NewDecoder(strings.NewReader("<all>" + markup + "</all>"))
	for {
		token, err := decoder.Token()
		if err != nil {
			t.Fatalf("%v in %.2000s", err, markup)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if name := token.Name.Local; name == "dt" || name == "dd" || name == "li" {
				names = append(names, name)
			}
		case xml.EndElement:
			if token.Name.Local == "all" {
				return names
			}
		}
	}
}

func TestNoValuePosesAsStructure(t *testing.T) {
	var want func(v *describe.Value) []string
	want = func(v *describe.Value) (names []string) {
		for _, item := range v.InOrder() {
			names = append(names, map[bool][]string{true: {"dt", "dd"}, false: {"li"}}[v.Kind == describe.Object]...)
			names = append(names, want(item)...)
		}
		return names
	}
	g := hostile.Seeded(2)
	for range 5000 {
		arguments := g.Arguments()
		markup := draw(arguments)
		if got := structure(t, markup); !slices.Equal(got, want(new(describe.Arguments([]byte(arguments))))) {
			t.Fatalf("%q is laid out as %q", arguments, got)
		}
		if strings.ContainsFunc(markup, func(r rune) bool {
			return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl)
		}) {
			t.Fatalf("%q has a character that acts: %q", arguments, markup)
		}
		if markup != draw(string(arghash.Form([]byte(arguments)))) {
			t.Fatalf("%q looks unlike its hashed form", arguments)
		}
	}
}

func TestDrawingIsWholeAndTakesMemoryInProportion(t *testing.T) {
	members := func(n int) string {
		var out strings.Builder
		for i := range n {
			fmt.Fprintf(&out, `"k%06d":"é",`, i)
		}
		return "{" + out.String() + `"z":0}`
	}
	text := func(each string) func(int) string {
		return func(n int) string { return `{"s":"` + strings.Repeat(each, n) + `"}` }
	}
	for shape, build := range map[string]func(n int) string{
		"members": members,
		"rows":    func(n int) string { return `{"a":[` + strings.Repeat(`{"b":"é","c":1},`, n) + `{"b":"","c":1}]}` },
		"depth": func(n int) string {
			return strings.Repeat(`{"é":`, n/2) + `"` + strings.Repeat("é", n/2) + `"` + strings.Repeat("}", n/2)
		},
		"lines":         text(`\t` + strings.Repeat("x", 95) + `é\n`),
		"one word":      text("xxxxxxé"),
		"symbols":       text(`é\u0001\u0002`),
		"right to left": text("א é 12 "),
		"deep text": func(n int) string {
			return strings.Repeat("[", 20) + `"` + strings.Repeat("אxxxxé", n) + `"` + strings.Repeat("]", 20)
		},
		"one isolate": func(n int) string { return `{"s":"א ` + strings.Repeat(`é\u0001 `, n) + `"}` },
	} {
		allocated := func(n int) uint64 {
			arguments := build(n)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			markup := draw(arguments)
			runtime.ReadMemStats(&after)
			structure(t, markup)
			if shown := strings.Count(html.UnescapeString(anyTag.ReplaceAllString(markup, "")), "é"); shown != n || len(markup) > 20*len(arguments) {
				t.Errorf("%s: %d of %d are shown, in %d bytes for %d", shape, shown, n, len(markup), len(arguments))
			}
			for _, paragraph := range strings.Split(markup, `<span class="part">`) {
				if strings.Count(paragraph, "<") < 10 && len(paragraph) > 3*maxPart && !strings.Contains(paragraph, "&#x") {
					t.Errorf("%s: a browser would have to set %d bytes at once", shape, len(paragraph))
				}
			}
			if styled := strings.Count(markup, "<mark>") + strings.Count(markup, `"tab"`); styled > maxStyled+len(markup)/maxPart {
				t.Errorf("%s: %d pieces have markup", shape, styled)
			}
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := allocated(1000), allocated(10_000); large > 20*small {
			t.Errorf("%s: ten times the input takes %d bytes, up from %d", shape, large, small)
		}
	}
}

func TestWhatIsFoldedSaysHowLongItIs(t *testing.T) {
	file := `{"path":"a","content":"1\n2\n3\n4\n5"}`
	for arguments, want := range map[string]string{
		`{"a":[` + strings.Repeat("1,", 1049) + `1]}`:        "<summary>1,000 more items</summary><ol><li><b>51.",
		`{"a":[` + strings.Repeat(file+",", 3) + file + `]}`: "<summary>5 lines</summary>",
		`{"a":"` + strings.Repeat(`x\n`, 200) + `"}`:         `in 200 lines, and a final line break</p><pre class="scrolls"`,
		`{"a":"` + strings.Repeat(`é`, 2000) + `"}`:          `2,000 characters in 1 line</p><pre class="scrolls"`,
	} {
		if got := draw(arguments); !strings.Contains(got, want) {
			t.Errorf("%q is missing from %.600s", want, got)
		}
	}
}

func TestOnlyRowsWithTheSameNamesShareTheirHeads(t *testing.T) {
	for rows, want := range map[string]bool{
		`{"a":1,"b":2},{"b":3,"a":"4"}`: true,
		`{"a":1,"b":2},{"a":3,"c":4}`:   false,
		`{"a":1,"b":2},{"a":3}`:         false,
		`{"a":1,"A":2},{"A":3,"a":4}`:   false,
		`{"":1},[1]`:                    false,
		`{"a":1},{"a":[1]}`:             false,
		`{"\\ud800":1},{"\ud800":1}`:    false,
	} {
		if got := strings.Contains(draw(`{"rows":[`+rows+`]}`), `class="heads"`); got != want {
			t.Errorf("%s: a table is %t", rows, got)
		}
	}
}
