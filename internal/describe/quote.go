package describe

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A prompt shows only the head and tail of a string of more than maxWhole characters.
const maxWhole, head, tail = 2000, 1000, 500

// maxRun bounds a run of spaces, which could wrap into what looks like a new
// line, and a stack of combining marks, which could draw over other lines.
const maxRun = 8

// brailleBlank draws nothing, though Unicode counts it as a symbol.
const brailleBlank = '\u2800'

// Inert returns s with an escape such as \u202e for each character that could act
// on a terminal or reorder the text. Line feeds, joiners and emoji stay as they are.
func Inert(s string) string {
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(escape(s[:size]))
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// hidden reports whether a decoded character is anything but visible text or
// the plain space. With the format characters, which IsPrint leaves out, the
// two tables make up Unicode's Default_Ignorable_Code_Point.
func hidden(r rune, size int) bool {
	if size == 1 {
		return r == utf8.RuneError || !unicode.IsPrint(r)
	}
	return !unicode.IsPrint(r) || r == brailleBlank ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// escape spells one character, or one byte that is not UTF-8, as Go does.
func escape(character string) string {
	quoted := strconv.QuoteToASCII(character)
	if quoted = quoted[1 : len(quoted)-1]; quoted != character {
		return quoted
	}
	return fmt.Sprintf(`\u%04x`, character[0])
}

// name returns s bare if it is one word, and else in quotes.
func (m medium) name(s string) string {
	quoted := m.quote(s)
	notInWord := func(r rune) bool { return !alphanumeric(r) && !unicode.IsMark(r) && r != '_' && r != '-' }
	if s == "" || len(quoted) != len(s)+2 || quoted[1:len(quoted)-1] != s || strings.ContainsFunc(s, notInWord) {
		return quoted
	}
	return s
}

func alphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// quote returns s in quotes, and cut if the medium has no room for it.
func (m medium) quote(s string) string {
	length := utf8.RuneCountInString(s)
	if m == page || length <= maxWhole {
		return m.quoteWhole(s)
	}
	return fmt.Sprintf("%s (%d characters left out) %s",
		m.quoteWhole(s[:offset(s, head)]), length-head-tail, m.quoteWhole(s[offset(s, length-tail):]))
}

// offset returns where the character with index n starts.
func offset(s string, n int) int {
	for at := range s {
		if n == 0 {
			return at
		}
		n--
	}
	return len(s)
}

func (m medium) quoteWhole(s string) string {
	var out strings.Builder
	out.Grow(len(s) + 2)
	out.WriteByte('"')
	run := 0
	for at := 0; at < len(s); {
		r, size := utf8.DecodeRuneInString(s[at:])
		character := s[at : at+size]
		if run++; r != ' ' && !isMark(r) {
			run = 0
		}
		switch {
		case r == '"' || r == '\\' || hidden(r, size) || run > maxRun || m == prompt && opensMarkup(s[at:]):
			out.WriteString(escape(character))
			run = 0
		case m == prompt && completesLink(s[:at], r):
			out.WriteString(`\` + character)
		default:
			out.WriteString(character)
		}
		at += size
	}
	out.WriteByte('"')
	return out.String()
}
