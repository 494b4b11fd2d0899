package describe

import (
	"strconv"
	"strings"
)

// A Block is a string as lines. Its Text and Summary together give the string back.
type Block struct {
	Text    string // with a line feed between lines, and none after the last
	Lines   int
	Summary string // such as "2 lines, and a final line break"
}

// BlockOf leaves it to the summary to tell of line ends that are all alike.
func BlockOf(s string) Block {
	breaks := strings.Count(s, "\n")
	windows := breaks > 0 && strings.Count(s, "\r\n") == breaks
	if windows {
		s = strings.ReplaceAll(s, "\r\n", "\n")
	}
	text, final := strings.CutSuffix(s, "\n")
	b := Block{Text: text, Lines: strings.Count(text, "\n") + 1}
	if b.Summary = Counted(b.Lines, "line"); windows {
		b.Summary += " with CRLF line ends"
	}
	if final {
		b.Summary += ", and a final line break"
	}
	return b
}

// Count says how many items or members v has.
func (v *Value) Count() string {
	if v.Kind == Object {
		return Counted(len(v.Items), "member")
	}
	return Counted(len(v.Items), "item")
}

// Counted returns a phrase such as "1 line" or "1,200 lines".
func Counted(n int, noun string) string {
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	if n != 1 {
		noun += "s"
	}
	return digits + " " + noun
}
