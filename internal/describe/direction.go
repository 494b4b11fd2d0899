package describe

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// rightToLeft is the blocks that Unicode sets aside for such scripts.
var rightToLeft = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x0590, Hi: 0x08ff, Stride: 1}, {Lo: 0xfb1d, Hi: 0xfdff, Stride: 1}, {Lo: 0xfe70, Hi: 0xfefe, Stride: 1}},
	R32: []unicode.Range32{{Lo: 0x10800, Hi: 0x10fff, Stride: 1}, {Lo: 0x1e800, Hi: 0x1efff, Stride: 1}},
}

func isRightToLeft(r rune) bool { return r >= 0x0590 && unicode.Is(rightToLeft, r) }

// directionRuns yields a line in parts, and whether each must be isolated. Those are
// the other words in a line with right-to-left ones, which would turn /srv/old/*
// into */srv/old/ and -500 into 500-.
func directionRuns(line string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		done := 0
		if strings.ContainsFunc(line, isRightToLeft) {
			for start, end := range otherWords(line) {
				words := line[start:end]
				// A browser takes a line's direction from the first letter that is not isolated.
				setsDirection := done == 0 && !strings.ContainsFunc(line[:start], isRightToLeft) && strings.ContainsFunc(words, unicode.IsLetter)
				if setsDirection || !strings.ContainsFunc(words, alphanumeric) {
					continue
				}
				words = withoutStop(words)
				if !yield(line[done:start], false) || !yield(words, true) {
					return
				}
				done = start + len(words)
			}
		}
		yield(line[done:], false)
	}
}

// otherWords yields the bounds of each run of words that have no right-to-left character.
func otherWords(line string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start, end, at := 0, 0, 0
		for word := range strings.SplitSeq(line, " ") {
			switch {
			case word == "":
			case !strings.ContainsFunc(word, isRightToLeft):
				if start == end {
					start = at
				}
				end = at + len(word)
			case start < end:
				if !yield(start, end) {
					return
				}
				start = end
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
