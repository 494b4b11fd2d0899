// Package hostile makes up arguments that try to look like each other.
package hostile

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
)

// fragments are few and are the vocabulary of a prompt and of a page, so that strings made of
// them often come close to each other and to that punctuation.
var fragments = []string{
	"a", "A", "1", "null", " ", "         ", `"`, `\`, "`", ": ", ", ", "\n", "\n- ", `\n`, `\u202e`, "\u202e", "\u200d", "\ufe0f",
	"\u00a0", "\u2028", "\u3164", "\u0085", "\ufffd", "é", "\u0301", "🎉", "{", "}", "[", "]", "(", ")", " (repeated name)",
	" (invalid Unicode, as sent)", "(not an object)", "<a", "<!--", "&", "lt;", "#10;", "*", "_", "https:", "/", `\/`, "www", ".", "mailto:",
	"\r", "\r\n", "\t", "⟦", "⟧", "␣", "U+202E", "(2 items)", "1. ", "empty list", "<mark>", "א", "ی", "\u200c", "❤", "\u3000", "山",
}

// A Generator is seeded.
type Generator struct{ *rand.Rand }

// Seeded returns a generator that always gives the same for one seed.
func Seeded(seed uint64) Generator { return Generator{rand.New(rand.NewPCG(seed, 0))} }

func (g Generator) pick(from ...string) string { return from[g.IntN(len(from))] }

// Text returns a short string.
func (g Generator) Text() string {
	var s strings.Builder
	for range g.IntN(4) {
		s.WriteString(g.pick(fragments...))
	}
	return s.String()
}

func (g Generator) literal() string {
	quoted, _ := json.Marshal(g.Text())
	if g.IntN(20) == 0 {
		return `"` + g.pick(`\ud800`, `\ud801`, "\xfe", "\xff") + string(quoted[1:])
	}
	return string(quoted)
}

func (g Generator) value(depth int) string {
	switch kind := g.IntN(8); {
	case kind == 0 && depth > 0:
		return g.Object(depth - 1)
	case kind == 1 && depth > 0:
		return "[" + g.several(func() string { return g.value(depth - 1) }) + "]"
	case kind == 2:
		return g.pick("1", "1.0", "null", "true", "0.1", "0.10000000000000001", "9007199254740992", "9007199254740993", "1e400")
	default:
		return g.literal()
	}
}

// Object returns a JSON object of at most this many more levels.
func (g Generator) Object(depth int) string {
	return "{" + g.several(func() string { return g.pick(`"a"`, `"A"`, g.literal(), g.literal()) + ":" + g.value(depth) }) + "}"
}

func (g Generator) several(one func() string) string {
	items := make([]string, g.IntN(3))
	for i := range items {
		items[i] = one()
	}
	return strings.Join(items, ",")
}

// Arguments have no white space and one spelling of each string, so two that
// hash differently are different.
func (g Generator) Arguments() string {
	switch g.IntN(20) {
	case 0:
		return g.value(1)
	case 1:
		return "?" + g.Text()
	default:
		return g.Object(2)
	}
}
