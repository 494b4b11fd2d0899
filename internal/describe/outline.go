package describe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxIndentation is how many spaces may start a line of a string. That many cannot wrap.
const maxIndentation = 32

// An outline is a tree as a nested Markdown list. Members have a dash and a name,
// items a number, and a string's lines a dash and no name.
type outline struct{ strings.Builder }

func (o *outline) items(indent string, v *Value, depth int) {
	for i, item := range v.InOrder() {
		if v.Kind == Object {
			o.value(indent, "- ", verbatim(prompt.label(item))+": ", item, depth)
		} else {
			o.value(indent, strconv.Itoa(i+1)+". ", "", item, depth)
		}
	}
}

func (o *outline) value(indent, marker, label string, v *Value, depth int) {
	o.WriteString("\n" + indent + marker + label)
	indent += strings.Repeat(" ", len(marker))
	switch {
	case v.HasLines():
		o.block(indent, BlockOf(v.Text))
	case v.fitsALine() || depth == MaxDepth:
		o.WriteString(verbatim(prompt.flat(v)))
	default:
		o.WriteString("(" + v.Count() + ")")
		o.items(indent, v, depth+1)
	}
}

// fitsALine reports whether v has no items, or is as small and flat as a table's row.
func (v *Value) fitsALine() bool {
	return len(v.Items) == 0 || v.Size <= maxShort && !slices.ContainsFunc(v.Items, func(item Value) bool { return !item.Short() })
}

func (o *outline) block(indent string, b Block) {
	o.WriteString("(" + b.Summary + ")")
	length := utf8.RuneCountInString(b.Text)
	if length <= maxWhole {
		o.lines(indent, b.Text)
		return
	}
	o.lines(indent, b.Text[:offset(b.Text, head)])
	fmt.Fprintf(&o.Builder, "\n%s- (%d characters left out)", indent, length-head-tail)
	o.lines(indent, b.Text[offset(b.Text, length-tail):])
}

func (o *outline) lines(indent, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		spaces := min(len(line)-len(strings.TrimLeft(line, " ")), maxIndentation)
		o.WriteString("\n" + indent + "- " + verbatim(`"`+line[:spaces]+prompt.quoteWhole(line[spaces:])[1:]))
	}
}
