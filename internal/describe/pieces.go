package describe

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Piece is a part of a line, for a page to draw in its style.
type Piece struct {
	Style Style
	Text  string
}

// A Style says how a [Piece] is drawn.
type Style byte

// The styles of a piece.
const (
	Plain  Style = iota
	Symbol       // ours, for characters that could deceive
	Shaded       // a word that reads as written, but has more in it than meets the eye
	Tab          // a real one, which must not look like spaces

	// ShadedRightToLeft is such letters in a word that runs from left to right.
	ShadedRightToLeft

	// What stands between these two runs from left to right, and keeps that to itself.
	StartIsolate
	EndIsolate
)

// Only a symbol has these characters, so no text can imitate one, even with no style.
const symbolStart, symbolEnd, spaceSymbol = "⟦", "⟧", "␣"

// AsSymbol returns the text of a symbol that says this.
func AsSymbol(remark string) string { return symbolStart + remark + symbolEnd }

// A Setting is where a line stands, which decides what its white space may be.
type Setting struct {
	maxSpaces          int // in a row; more could push what follows out of sight
	tabs               bool
	leading, following bool // spaces may stand at that end
}

// The settings of a line.
var (
	Alone   = Setting{maxSpaces: maxRun}                                               // a name, or a value of one line
	InBlock = Setting{maxSpaces: maxShort, tabs: true, leading: true}                  // code or data
	InProse = Setting{maxSpaces: maxShort, tabs: true, leading: true, following: true} // a message
)

// Pieces gives draw all of a line, in order.
func (s Setting) Pieces(line string, draw func(Piece)) {
	rest := line
	if !s.leading {
		rest = strings.TrimLeft(line, " ")
		drawSpaceSymbols(len(line)-len(rest), draw)
	}
	middle := rest
	if !s.following {
		middle = strings.TrimRight(rest, " ")
	}
	for run, isolated := range directionRuns(middle) {
		if isolated {
			draw(Piece{Style: StartIsolate})
		}
		if s.drawRun(run, draw); isolated {
			draw(Piece{Style: EndIsolate})
		}
	}
	drawSpaceSymbols(len(rest)-len(middle), draw)
}

// Text returns a line with its symbols and no style, for where there can be no markup.
func (s Setting) Text(line string) string {
	var out strings.Builder
	s.Pieces(line, func(p Piece) { out.WriteString(p.Text) })
	return out.String()
}

func (s Setting) drawRun(run string, draw func(Piece)) {
	gaps := " "
	if s.tabs {
		gaps = " \t"
	}
	for run != "" {
		size := strings.IndexAny(run, gaps)
		switch {
		case size < 0:
			size = len(run)
			fallthrough
		case size > 0:
			drawWord(run[:size], draw)
		default:
			size = s.drawGap(run[:len(run)-len(strings.TrimLeft(run, gaps))], draw)
		}
		run = run[size:]
	}
}

// drawGap draws the white space between two words, and returns its size.
func (s Setting) drawGap(gap string, draw func(Piece)) int {
	const tabWidth = 4
	tooWide := len(gap)+(tabWidth-1)*strings.Count(gap, "\t") > s.maxSpaces
	for rest := gap; rest != ""; {
		size := len(rest) - len(strings.TrimLeft(rest, rest[:1]))
		switch {
		case tooWide:
			draw(symbolFor(rest[:1], size))
		case rest[0] == ' ':
			draw(Piece{Plain, rest[:size]})
		default:
			size = 1
			draw(Piece{Tab, "\t"})
		}
		rest = rest[size:]
	}
	return len(gap)
}

func drawSpaceSymbols(count int, draw func(Piece)) {
	if count > 0 {
		draw(symbolFor(" ", count))
	}
}

func drawWord(word string, draw func(Piece)) {
	style, clean := Plain, true
	for _, look := range looks(word) {
		if clean = clean && look != deceives; look == subtle {
			style = Shaded
		}
	}
	drawPart := func(part string) { draw(Piece{style, part}) }
	if isMixed(word) {
		drawPart = func(part string) { drawMixed(part, draw) }
	} else if hasLookalike(word) {
		style = Shaded
	}
	done := 0
	if !clean {
		for at, look := range looks(word) {
			if look != deceives || at < done {
				continue
			}
			if at > done {
				drawPart(word[done:at])
			}
			character, count := word[at:at+sizeAt(word, at)], 0
			for done = at; strings.HasPrefix(word[done:], character) && sizeAt(word, done) == len(character); done += len(character) {
				count++
			}
			draw(symbolFor(character, count))
		}
	}
	if done < len(word) {
		drawPart(word[done:])
	}
}

func sizeAt(s string, at int) int {
	_, size := utf8.DecodeRuneInString(s[at:])
	return size
}

var characterNames = map[string]string{" ": spaceSymbol, "\t": "tab", "\n": "line break", "\r": "CR"}

// symbolFor stands for a character, or a byte that is not UTF-8, this many times in a row.
func symbolFor(character string, count int) Piece {
	if character == " " && count <= maxRun {
		return Piece{Symbol, strings.Repeat(spaceSymbol, count)}
	}
	name := characterNames[character]
	if r, _ := utf8.DecodeRuneInString(character); !utf8.ValidString(character) {
		name = fmt.Sprintf("0x%X", character)
	} else if name == "" {
		name = fmt.Sprintf("%U", r)
	}
	if count > 1 {
		name += fmt.Sprintf(" ×%d", count)
	}
	return Piece{Symbol, AsSymbol(name)}
}
