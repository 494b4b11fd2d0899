package describe

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTheFlatFormOfAPageIsWhole(t *testing.T) {
	long := strings.Repeat("é", 5000)
	root := Arguments([]byte(`{"url":"https://www.example.com/?a=<b>&lt;","n":1,"long":["` + long + `"],"a\u202e":"1\n"}`))
	if got, want := root.Flat(), `{"a\u202e": "1\n", long: ["`+long+`"], n: 1, url: "https://www.example.com/?a=<b>&lt;"}`; got != want {
		t.Errorf("got %.60q", got)
	}
}

func TestAStackOfMarksIsBroken(t *testing.T) {
	root := Parse([]byte(`"a` + strings.Repeat("\u0301", 9) + `"`))
	if got, want := root.Flat(), `"a`+strings.Repeat("\u0301", 8)+`\u0301"`; got != want {
		t.Errorf("got %+q", got)
	}
}

func TestShortValuesComeFirstUnlessTheOrderMatters(t *testing.T) {
	long := strings.Repeat("x", 81)
	for arguments, want := range map[string]string{
		`{"a":"1\n2\n3\n4\n5\n6","b":[1],"c":"` + long + `","d":{},"e":5}`: "d e b a c",
		`{"a":"` + strings.Repeat("é", 80) + `","b":1}`:                    "a b",
		`{"a":[1],"b":1,"A":2}`:                                            "a b A",
	} {
		var names []string
		for _, member := range new(Arguments([]byte(arguments))).InOrder() {
			names = append(names, member.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%.40s: the order is %s", arguments, got)
		}
	}
}

func TestABlockTellsOfItsLineEnds(t *testing.T) {
	for text, want := range map[string]Block{
		"a\nb":        {"a\nb", 2, "2 lines"},
		"a\nb\n":      {"a\nb", 2, "2 lines, and a final line break"},
		"\n":          {"", 1, "1 line, and a final line break"},
		"a\r\nb":      {"a\nb", 2, "2 lines with CRLF line ends"},
		"a\r\nb\nc":   {"a\r\nb\nc", 3, "3 lines"},
		"a\r\r\n\r\n": {"a\r\n", 2, "2 lines with CRLF line ends, and a final line break"},
	} {
		if got := BlockOf(text); got != want {
			t.Errorf("%q gives %#v", text, got)
		}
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
