package web

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/describe"
)

// An argument is one of the call's, in pieces.
type argument struct {
	Name  string
	Value []piece
	Long  bool // it needs the page's whole width
}

// A piece is a part of a value. Isolated ones keep their direction to themselves,
// or right-to-left text would change the order of what stands beside it. In a
// Forced one, every character stands to the right of the one before.
type piece struct {
	Text                     string
	Quoted, Isolated, Forced bool
}

// The most characters of a name and of a value that stand side by side.
const maxNameBeside, maxValueBeside = 14, 80

// These bound a page's markup. What is past them is still shown whole, as one piece.
const maxRows, maxPieces = 1000, 4000

var (
	stringsAndWords = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\pL\pM\pN_-]+`)

	// lineBreaks starts a line after each \n, which stays to be seen. An escaped
	// backslash is matched so that an n after it starts none.
	lineBreaks = strings.NewReplacer(`\\`, `\\`, `\n`, "\\n\n")

	// rightToLeft is the blocks that Unicode sets aside for such scripts.
	rightToLeft = &unicode.RangeTable{
		R16: []unicode.Range16{{Lo: 0x0590, Hi: 0x08ff, Stride: 1}, {Lo: 0xfb1d, Hi: 0xfdff, Stride: 1}, {Lo: 0xfe70, Hi: 0xfeff, Stride: 1}},
		R32: []unicode.Range32{{Lo: 0x10800, Hi: 0x10fff, Stride: 1}, {Lo: 0x1e800, Hi: 0x1efff, Stride: 1}},
	}
)

func argumentsOf(request *approval.Request) (arguments []argument) {
	all, room := describe.Arguments(request.Arguments), maxPieces
	for _, a := range all[:min(len(all), maxRows)] {
		long := utf8.RuneCountInString(a.Name) > maxNameBeside || utf8.RuneCountInString(a.Value) > maxValueBeside
		pieces := piecesOf(lineBreaks.Replace(a.Value), room)
		arguments, room = append(arguments, argument{a.Name, pieces, long}), room-len(pieces)
	}
	if len(all) > maxRows {
		arguments = append(arguments, inOneRow(all[maxRows:]))
	}
	return arguments
}

// inOneRow breaks no line inside a value, where it would look like another argument.
func inOneRow(arguments []describe.Argument) argument {
	lines := make([]string, len(arguments))
	for i, a := range arguments {
		lines[i] = a.Name + ": " + a.Value
	}
	return argument{fmt.Sprintf("(and %d more)", len(lines)), []piece{{Text: strings.Join(lines, "\n"), Forced: true}}, true}
}

// piecesOf returns a single piece for a value that would need more than room.
func piecesOf(value string, room int) (pieces []piece) {
	switch {
	case strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`):
		return []piece{isolated(value)}
	case !hasRightToLeft(value):
		return []piece{{Text: value}}
	}
	done, next := 0, 0
	for len(pieces) < room {
		at := stringsAndWords.FindStringIndex(value[next:])
		if at == nil {
			return append(pieces, piece{Text: value[done:]})
		}
		start, end := next+at[0], next+at[1]
		if next = end; hasRightToLeft(value[start:end]) {
			pieces, done = append(pieces, piece{Text: value[done:start]}, isolated(value[start:end])), end
		}
	}
	return []piece{{Text: value, Forced: true}}
}

func isolated(text string) piece {
	if text[0] == '"' {
		return piece{Text: text[1 : len(text)-1], Quoted: true, Isolated: true}
	}
	return piece{Text: text, Isolated: true}
}

func hasRightToLeft(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.Is(rightToLeft, r) })
}
