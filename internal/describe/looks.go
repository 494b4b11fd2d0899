package describe

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A look is what a reader can tell of a character in its place.
type look byte

const (
	evident  look = iota
	subtle        // ordinary writing has it there, but it is easy to miss
	deceives      // it cannot be seen, moves other text, or imitates a symbol
)

const (
	zeroWidthSpace, nonJoiner, joiner = '\u200b', '\u200c', '\u200d'
	asText, asEmoji, keycap           = '\ufe0e', '\ufe0f', '\u20e3'
	wideSpace                         = '\u3000'
	tightSpaces                       = "\u00a0\u2007\u2009\u202f"
)

var (
	// The scripts whose spelling needs joiners, and those that end words with no visible space.
	joining = []*unicode.RangeTable{
		unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati,
		unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer,
	}
	unspaced = []*unicode.RangeTable{unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan}

	// alphabets have letters that look like each other's.
	alphabets = []*unicode.RangeTable{unicode.Latin, unicode.Greek, unicode.Cyrillic}

	// wide is Chinese, Japanese and Korean, with their punctuation.
	wide = []*unicode.RangeTable{unicode.Han, unicode.Hangul, {R16: []unicode.Range16{{Lo: 0x3001, Hi: 0x30ff, Stride: 1}, {Lo: 0xff01, Hi: 0xff9f, Stride: 1}}}}

	// taggedFlags are England, Scotland and Wales. Any other tags can carry a hidden text.
	taggedFlags = []string{
		"🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
		"🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
	}
)

// hasLookalike reports whether word could pass for another: it is not in Unicode's usual
// form, as é in two characters is not, or it has letters of two alphabets.
func hasLookalike(word string) bool {
	if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return false
	}
	used := 0
	for _, alphabet := range alphabets {
		if strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(alphabet, r) }) {
			used++
		}
	}
	return used > 1 || !norm.NFC.IsNormalString(word)
}

// looks yields the place and the look of each character of a word.
func looks(word string) iter.Seq2[int, look] {
	return func(yield func(int, look) bool) {
		var before neighbour
		for at, flagEnd := 0, 0; at < len(word); {
			r, size := utf8.DecodeRuneInString(word[at:])
			if r == '🏴' {
				if i := slices.IndexFunc(taggedFlags, func(flag string) bool { return strings.HasPrefix(word[at:], flag) }); i >= 0 {
					flagEnd = at + len(taggedFlags[i])
				}
			}
			l := subtle
			if at >= flagEnd {
				l = before.judge(r, size, word[at+size:])
			}
			if !yield(at, l) {
				return
			}
			before, at = before.then(r, l), at+size
		}
	}
}

// A neighbour is what stands before a character. It is zero at a word's start, and after a symbol.
type neighbour struct {
	last  rune
	base  rune // the last that is no mark
	marks int  // that stand on base
}

func isMark(r rune) bool { return r >= utf8.RuneSelf && unicode.In(r, unicode.Mn, unicode.Me) }

func (n neighbour) then(r rune, l look) neighbour {
	switch {
	case l == deceives:
		return neighbour{}
	case isMark(r):
		return neighbour{r, n.base, n.marks + 1}
	}
	return neighbour{last: r, base: r}
}

func (n neighbour) judge(r rune, size int, rest string) look {
	switch {
	case ' ' < r && r <= '~':
		return evident
	case strings.ContainsRune(symbolStart+symbolEnd+spaceSymbol, r):
		return deceives
	case hidden(r, size) && !isPictograph(r):
		next, nextSize := utf8.DecodeRuneInString(rest)
		if rest == "" || hidden(next, nextSize) && !isPictograph(next) {
			next = 0
		}
		return n.judgeUnseen(r, next)
	case isMark(r) && (n.base == 0 || n.marks >= maxRun): // it would draw over a quote, or over other lines
		return deceives
	}
	return evident
}

// judgeUnseen allows an invisible character only where some writing needs it. Next is
// the character after it, or zero if that is not to be seen either.
func (n neighbour) judgeUnseen(r, next rune) look {
	var usual bool
	switch afterSelector := unicode.Is(unicode.Variation_Selector, n.last); {
	case r == joiner && isPictograph(n.base):
		usual = isPictograph(next)
	case r == joiner || r == nonJoiner: // after a virama, it may end a word
		usual = unicode.In(n.base, joining...) && (unicode.In(next, joining...) || n.marks > 0)
	case r == zeroWidthSpace:
		usual = unicode.In(n.base, unspaced...) && unicode.In(next, unspaced...)
	case r == asEmoji || r == asText:
		usual = !afterSelector && (isPictograph(n.base) || n.base != 0 && next == keycap)
	case unicode.Is(unicode.Variation_Selector, r):
		usual = !afterSelector && unicode.In(n.base, unicode.Han, unicode.Mongolian)
	case r == wideSpace && (unicode.In(n.base, wide...) && next != 0 || unicode.In(next, wide...)):
		return evident
	case strings.ContainsRune(tightSpaces, r): // 10 000 €, « oui », M. Dupont
		usual = n.base != 0 && next != 0 && (unicode.IsDigit(n.base) || unicode.IsDigit(next) || n.base == '«' ||
			strings.ContainsRune(":;!?»%", next) || n.base == '.' && unicode.IsUpper(next))
	}
	if usual {
		return subtle
	}
	return deceives
}

// isPictograph stands in for Unicode's Extended_Pictographic, which package unicode
// lacks. It includes the block that gets each year's new emoji.
func isPictograph(r rune) bool {
	return unicode.Is(unicode.So, r) && r != brailleBlank && r != utf8.RuneError && r != '␣' ||
		0x1f3fb <= r && r <= 0x1f3ff || 0x1fa70 <= r && r <= 0x1faff || strings.ContainsRune("‼⁉ℹ↔⤴⤵◻◼◽◾〰〽", r)
}
