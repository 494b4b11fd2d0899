package describe

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAPageGetsEveryArgumentWhole(t *testing.T) {
	long := strings.Repeat("é", 5000)
	got := Arguments([]byte(`{"url":"https://www.example.com/?a=<b>&lt;","n":1,"long":["` + long + `"],"a\u202e":"1\n"}`))
	want := []Argument{{`"a\u202e"`, `"1\n"`}, {"long", `["` + long + `"]`}, {"n", "1"}, {"url", `"https://www.example.com/?a=<b>&lt;"`}}
	if !slices.Equal(got, want) {
		t.Errorf("got %.60q", got)
	}
	if got := Arguments(nil); len(got) != 0 {
		t.Errorf("no arguments give %q", got)
	}
}

func TestVisibleKeepsTextAndLineBreaks(t *testing.T) {
	for text, want := range map[string]string{
		"Send \"5 €\"\nto C:\\Zoë 🎉?":          "Send \"5 €\"\nto C:\\Zoë 🎉?",
		"a\r\x1b[2J\x7f\u202e\u2028\xff\ufffd": `a\r\x1b[2J\x7f\u202e\u2028\xff` + "\ufffd",
	} {
		if got := Visible(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAStackOfMarksIsBroken(t *testing.T) {
	got := Arguments([]byte(`{"s":"a` + strings.Repeat("\u0301", 9) + `"}`))[0].Value
	if want := `"a` + strings.Repeat("\u0301", 8) + `\u0301"`; got != want {
		t.Errorf("got %+q", got)
	}
}

func TestExceedsNeverOverstates(t *testing.T) {
	for arguments, want := range map[string]bool{
		`{"ids":[` + strings.Repeat("1,", 200) + `1]}`:                    true,
		`{"a":"` + strings.Repeat("x", 5000) + `"}`:                       true,
		`{"a":"` + strings.Repeat(`\ud83d\ude00`, 40) + `"}`:              false,
		`{` + strings.Repeat(" ", 5000) + `"a":1}`:                        false,
		`{"a":1.` + strings.Repeat("0", 5000) + `}`:                       false,
		`{"a":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + `}`: false,
	} {
		written := utf8.RuneCountInString(Call("t", "", []byte(arguments)))
		if Exceeds([]byte(arguments), written) || Exceeds([]byte(arguments), 100) != want {
			t.Errorf("%.40s takes %d characters", arguments, written)
		}
	}
}
