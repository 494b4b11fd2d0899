package serve

import "strings"

// A screen is the room that a client gives a message, in a terminal of 80 by 24.
// A server cannot see the window's real size.
type screen struct {
	rows, columns int
	cutsLines     bool // in a message of several lines, none wraps
}

// cuts reports whether a part of message would not be shown.
func (s screen) cuts(message string) bool {
	rows, wraps := 0, !s.cutsLines || !strings.Contains(message, "\n")
	for line := range strings.SplitSeq(message, "\n") {
		needed := s.rowsFor(line)
		if rows += needed; rows > s.rows || needed > 1 && !wraps {
			return true
		}
	}
	return false
}

// rowsFor wraps a line between words, and within one that fills a row.
func (s screen) rowsFor(line string) int {
	rows, used := 1, -1
	for word := range strings.SplitSeq(line, " ") {
		width := widthOf(word)
		if used += 1 + width; used > s.columns && used > width {
			rows, used = rows+1, width
		}
		for ; used > s.columns; used -= s.columns - 1 { // a wide character may leave a column free
			rows++
		}
	}
	return rows
}

// firstWide is the first character that takes two columns.
const firstWide = 0x1100

// widthOf errs on the wide side, which at worst sends a question to a page.
func widthOf(word string) (columns int) {
	for _, r := range word {
		if columns++; r >= firstWide {
			columns++
		}
	}
	return columns
}
