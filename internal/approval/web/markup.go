package web

import (
	"html"
	"html/template"
	"strings"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/describe"
)

// A browser's time grows faster than a paragraph does, and than its markup. So a long
// text is set in parts, and a pen styles and numbers only so much. Past that, a symbol
// still has its brackets, and a word its direction.
const (
	maxPart     = 8 << 10 // bytes
	maxStyled   = 10_000  // pieces
	maxNumbered = 9999    // lines of one block
)

// A pen writes HTML for what others chose. Markup comes only from constants, by
// way of tag, and everything else is escaped by text.
type pen struct {
	out strings.Builder
	legend

	styled  int
	inParts bool    // the text under way is a long one
	inPart  int     // bytes
	isolate tagPair // that is open
}

// A legend says what a pen has drawn that needs a word of explanation.
type legend struct{ Symbols, Shading, Unstyled bool }

// A tag is a piece of markup. Only constants are made into one.
type tag string

type tagPair struct{ start, end tag }

var (
	part                        = tagPair{`<span class="part">`, "</span>"}
	styledIsolate, plainIsolate = tagPair{`<bdi dir="ltr">`, "</bdi>"}, tagPair{"&#x2066;", "&#x2069;"}

	styles = map[describe.Style]tagPair{
		describe.Symbol:            {"<mark>", "</mark>"},
		describe.Shaded:            {`<span class="shaded">`, "</span>"},
		describe.ShadedRightToLeft: {`<bdi class="shaded" dir="rtl">`, "</bdi>"},
		describe.Tab:               {`<span class="tab">`, "</span>"},
	}
)

func (p *pen) tag(markup tag)        { p.out.WriteString(string(markup)) }
func (p *pen) text(s string)         { p.out.WriteString(html.EscapeString(s)) }
func (p *pen) result() template.HTML { return template.HTML(p.out.String()) }

func (p *pen) within(start tag, s string, end tag) {
	p.tag(start)
	p.text(s)
	p.tag(end)
}

// remark writes words of ours among a client's, where no text can imitate them.
func (p *pen) remark(words string) {
	p.within(` <mark class="ours">`, describe.AsSymbol(words), "</mark>")
}

// line writes s on one line, with a symbol for any line break.
func (p *pen) line(s string) { p.lines([]string{s}, len(s), describe.Alone, "") }

// block writes a string with its real lines.
func (p *pen) block(b describe.Block, scrolls bool) {
	var number tag
	if b.Lines <= maxNumbered {
		number = "<i></i>" // which tells a line from the rest of one that wraps
	}
	// Without the code element, a browser would drop a first line that is empty.
	if scrolls {
		p.tag(`<pre class="scrolls" tabindex="0"><code>`)
	} else {
		p.tag("<pre><code>")
	}
	p.lines(strings.Split(b.Text, "\n"), len(b.Text), describe.InBlock, number)
	p.tag("</code></pre>")
}

// plain writes a text that has nothing to mark, however long.
func (p *pen) plain(s string) {
	defer p.tag(p.startText(len(s)))
	p.piece(describe.Piece{Text: s})
}

// startText returns the tag that ends a text of this size.
func (p *pen) startText(size int) tag {
	if p.inPart, p.inParts = 0, size > maxPart; !p.inParts {
		return ""
	}
	p.tag(part.start)
	return part.end
}

func (p *pen) lines(lines []string, size int, setting describe.Setting, eachStart tag) {
	defer p.tag(p.startText(size))
	for i, line := range lines {
		switch {
		case i == 0:
		case p.inParts && p.inPart+len(line) >= maxPart:
			p.nextPart("\n")
		default:
			p.tag("\n")
			p.inPart++
		}
		p.tag(eachStart)
		setting.Pieces(line, p.piece)
	}
}

func (p *pen) nextPart(between tag) {
	p.tag(p.isolate.end + part.end + between + part.start + p.isolate.start)
	p.inPart = 0
}

func (p *pen) piece(piece describe.Piece) {
	if piece.Style == describe.EndIsolate {
		p.tag(p.isolate.end)
		p.isolate = tagPair{}
		return
	}
	if piece.Style != describe.Plain {
		p.styled++
		p.Unstyled = p.styled > maxStyled
		p.Symbols, p.Shading = p.Symbols || piece.Style == describe.Symbol, p.Shading || piece.Style == describe.Shaded || piece.Style == describe.ShadedRightToLeft
	}
	var style tagPair
	switch {
	case piece.Style == describe.StartIsolate && p.Unstyled:
		p.isolate, style.start = plainIsolate, plainIsolate.start
	case piece.Style == describe.StartIsolate:
		p.isolate, style.start = styledIsolate, styledIsolate.start
	case !p.Unstyled:
		style = styles[piece.Style]
	case piece.Style == describe.ShadedRightToLeft:
		style = tagPair{"&#x2067;", "&#x2069;"}
	}
	rest := piece.Text
	for ; p.inParts && rest != "" && p.inPart+len(rest) > 2*maxPart; p.nextPart("") { // this line has to wrap anyway
		cut := max(0, 2*maxPart-p.inPart)
		for cut > 0 && !utf8.RuneStart(rest[cut]) {
			cut--
		}
		p.within(style.start, rest[:cut], style.end)
		rest = rest[cut:]
	}
	p.within(style.start, rest, style.end)
	p.inPart += len(rest)
}

// oneLine is for a name or another short text.
func oneLine(s string) template.HTML {
	var p pen
	p.line(s)
	return p.result()
}

// prose is for a message, whose line breaks are its own.
func prose(s string) template.HTML {
	var p pen
	p.lines(strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n"), len(s), describe.InProse, "")
	return p.result()
}
