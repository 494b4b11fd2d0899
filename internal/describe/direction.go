package describe

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Left to itself, a browser turns /srv/old/* into */srv/old/ after a Hebrew word, and
// shows /data/א/1 and /data/1/א alike. So in a line with right-to-left words, all else is
// isolated, and a word that is both is set piece by piece, from left to right.

// rightToLeft is the blocks that Unicode sets aside for such scripts.
var rightToLeft = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x0590, Hi: 0x08ff, Stride: 1}, {Lo: 0xfb1d, Hi: 0xfdff, Stride: 1}, {Lo: 0xfe70, Hi: 0xfefe, Stride: 1}},
	R32: []unicode.Range32{{Lo: 0x10800, Hi: 0x10fff, Stride: 1}, {Lo: 0x1e800, Hi: 0x1efff, Stride: 1}},
}

func isRightToLeft(r rune) bool { return r >= 0x0590 && unicode.Is(rightToLeft, r) }

func isOtherLetter(r rune) bool { return unicode.IsLetter(r) && !isRightToLeft(r) }

func isOtherAlphanumeric(r rune) bool { return alphanumeric(r) && !isRightToLeft(r) }

// hasOrder reports whether the place of r among its neighbours matters, as in a number or a path.
func hasOrder(r rune) bool { return isOtherAlphanumeric(r) || r == '/' || r == '\\' }

// rightToLeftStart returns the size of the start of word that is ordinary right-to-left
// writing: all of שלום or ו/או, the first two characters of ב-2024, and none of a path.
func rightToLeftStart(word string) int {
	first := strings.IndexFunc(word, isRightToLeft)
	if first < 0 || strings.ContainsFunc(word[:first], hasOrder) {
		return 0
	}
	other := strings.IndexFunc(word, isOtherAlphanumeric)
	switch {
	case other < 0 && !strings.ContainsAny(word[strings.LastIndexFunc(word, isRightToLeft):], `/\`):
		return len(word)
	case other < 0 || strings.ContainsFunc(word[other:], isRightToLeft) || strings.ContainsAny(word[:other], `/\`):
		return 0
	}
	return other
}

// directionRuns yields a line in parts, and whether each must be isolated.
func directionRuns(line string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		done := 0
		if strings.ContainsFunc(line, isRightToLeft) {
			for start, end := range otherWords(line) {
				words := line[start:end]
				if !strings.ContainsFunc(words, hasOrder) {
					continue
				}
				// A browser takes a line's direction from the first letter that is not isolated.
				isolated := done > 0 || strings.ContainsFunc(line[:start], isRightToLeft) || !strings.ContainsFunc(words, isOtherLetter)
				if words = withoutStop(words); !yield(line[done:start], false) || !yield(words, isolated) {
					return
				}
				done = start + len(words)
			}
		}
		yield(line[done:], false)
	}
}

// otherWords yields the bounds of each run of words that are not ordinary right-to-left writing.
func otherWords(line string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start, end, at := 0, 0, 0
		for word := range strings.SplitSeq(strings.ReplaceAll(line, "\t", " "), " ") {
			skipped := rightToLeftStart(word)
			if skipped > 0 && start < end {
				if !yield(start, end) {
					return
				}
				start = end
			}
			if skipped < len(word) {
				if start == end {
					start = at + skipped
				}
				end = at + len(word)
			}
			at += len(word) + 1
		}
		if start < end {
			yield(start, end)
		}
	}
}

// withoutStop leaves a sentence's own punctuation to the sentence.
func withoutStop(words string) string {
	stops := ".,:;!?"
	if !strings.Contains(words, "(") {
		stops += ")"
	}
	bare := strings.TrimRight(words, stops)
	if last, _ := utf8.DecodeLastRuneInString(bare); alphanumeric(last) || last == ')' {
		return bare
	}
	return words
}

// isMixed reports whether word has right-to-left letters, and yet must be set from left to right.
func isMixed(word string) bool {
	return strings.ContainsFunc(word, isRightToLeft) && rightToLeftStart(word) == 0
}

// drawMixed draws a part of such a word.
func drawMixed(part string, draw func(Piece)) {
	// Marks and joiners belong to their letters, and so does the quote in ש"ח.
	ends := func(r rune) bool {
		return !isRightToLeft(r) && !isMark(r) && !strings.ContainsRune("\"'\u200c\u200d", r)
	}
	for start := strings.IndexFunc(part, isRightToLeft); start >= 0; start = strings.IndexFunc(part, isRightToLeft) {
		run := part[start:]
		if size := strings.IndexFunc(run, ends); size >= 0 {
			run = run[:size]
		}
		if run = strings.TrimRight(run, `"'`); start > 0 {
			draw(Piece{Shaded, part[:start]})
		}
		draw(Piece{ShadedRightToLeft, run})
		part = part[start+len(run):]
	}
	if part != "" {
		draw(Piece{Shaded, part})
	}
}
