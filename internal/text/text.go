// Package text measures and escapes strings that other people chose.
package text

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxPrintable fits the longest key id.
const maxPrintable = 384

// Units returns the length of s in UTF-16 code units, which is how Java counts.
// A byte that is not UTF-8 counts as one.
func Units[Text string | []byte](s Text) int {
	units := 0
	// ASCII is the usual case, and this is on the path of every seal.
	for len(s) >= 8 && s[0]|s[1]|s[2]|s[3]|s[4]|s[5]|s[6]|s[7] < utf8.RuneSelf {
		s, units = s[8:], units+8
	}
	for len(s) > 0 && s[0] < utf8.RuneSelf {
		s, units = s[1:], units+1
	}
	for _, r := range string(s) {
		units += utf16.RuneLen(r)
	}
	return units
}

// Printable returns s cut to a length that suits a log line, with Go escapes
// for all that a terminal or a log reader could take for more than text.
func Printable(s string) string {
	if len(s) > maxPrintable {
		return Escape(s[:maxPrintable]) + "..."
	}
	return Escape(s)
}

// Shorten cuts s between characters if it has more than size bytes, and marks the cut.
func Shorten(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return strings.ToValidUTF8(s[:size], "") + "…"
}

// Escape is Printable without the cut.
func Escape(s string) string {
	quoted := strconv.Quote(s)
	return quoted[1 : len(quoted)-1]
}
