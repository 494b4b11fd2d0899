package web

import (
	"html/template"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/format/parked"
)

const (
	maxParagraph = 400 // bytes; a longer string is a block, even of one line
	maxUnfolded  = 50  // items or members that show at first

	// A block scrolls if it has more than this, which the style sheet has room for.
	maxBlockLines, maxBlockBytes = 20, 1500

	// In a list of more than fewItems, a block of more than fewLines is folded, so
	// that the items can be scanned.
	fewItems, fewLines = 3, 4

	maxColumns, maxTableWidth = 8, 88 // the width is in characters
)

// A panel is arguments or a preview, as drawn.
type panel struct {
	Title string
	HTML  template.HTML
	legend
	Wide bool // the arguments are more than a few short values
}

// A drawing is the tree of a call's arguments, on its way to HTML.
type drawing struct {
	pen
	wide bool
}

// argumentsOf returns nil if there is nothing to show.
func argumentsOf(root *describe.Value, tool parked.Tool) *panel {
	var d drawing
	switch remark := root.Remark(); {
	case remark != "":
		d.remark(remark)
		d.tag("<div>")
		d.value(root, 1, false)
		d.tag("</div>")
	case len(root.Items) == 0 && tool.Defaults == nil && !tool.MoreDefaults:
		return nil
	default:
		// The defaults come before the long values, behind which nobody would see them.
		members := root.InOrder()
		short := slices.IndexFunc(members, func(v *describe.Value) bool { return !v.Short() })
		if short < 0 {
			short = len(members)
		}
		d.members(members[:short], 1, false)
		d.defaults(tool)
		d.members(members[short:], 1, false)
	}
	return &panel{"Arguments", d.result(), d.legend, d.wide}
}

func previewOf(preview parked.Preview) *panel {
	var p pen
	if len(preview.Text) == 0 {
		p.tag(`<p class="size">Empty</p>`)
	} else {
		block := describe.BlockOf(string(preview.Text))
		p.within(`<p class="size">`, block.Summary, "</p>")
		p.block(block, false) // it never scrolls, since a plan has its total at the end
	}
	return &panel{Title: preview.Title, HTML: p.result(), legend: p.legend}
}

// value draws v at this depth. Crowded is set within a long list.
func (d *drawing) value(v *describe.Value, depth int, crowded bool) {
	d.wide = d.wide || !v.Short()
	switch {
	case v.Kind == describe.Literal:
		d.plain(v.Text)
	case v.Kind == describe.Unreadable || len(v.Items) > 0 && depth >= describe.MaxDepth:
		d.tag(`<p class="size">Written on one line, with escapes</p><pre class="scrolls" tabindex="0"><bdo dir="ltr">`)
		d.plain(v.Flat())
		d.tag("</bdo></pre>")
	case v.Kind == describe.String:
		d.string(v, crowded)
	case len(v.Items) == 0 && v.Kind == describe.List:
		d.tag(`<span class="size">empty list</span>`)
	case len(v.Items) == 0:
		d.tag(`<span class="size">empty object</span>`)
	case v.Kind == describe.List:
		d.list(v, depth+1, crowded || len(v.Items) > fewItems)
	default:
		d.members(v.InOrder(), depth+1, crowded)
	}
}

func (d *drawing) string(v *describe.Value, crowded bool) {
	if v.HasLines() || len(v.Text) > maxParagraph {
		d.longString(describe.BlockOf(v.Text), crowded)
	} else {
		d.tag(`<q>"`)
		d.line(v.Text)
		d.tag(`"</q>`)
	}
	if v.TextAsSent {
		d.remark(describe.RemarkAsSent)
	}
}

func (d *drawing) longString(b describe.Block, crowded bool) {
	summary, scrolls := b.Summary, b.Lines > maxBlockLines || len(b.Text) > maxBlockBytes
	if scrolls || len(b.Text) > maxParagraph*b.Lines {
		summary = describe.Counted(utf8.RuneCountInString(b.Text), "character") + " in " + summary
	}
	if crowded && (b.Lines > fewLines || len(b.Text) > maxParagraph) {
		d.within("<details><summary>", summary, "</summary>")
		defer d.tag("</details>")
	} else {
		d.within(`<p class="size">`, summary, "</p>")
	}
	d.block(b, scrolls)
}

// folded has draw write the first items, and then the rest behind a fold that counts them.
func (d *drawing) folded(items []*describe.Value, noun string, draw func(items []*describe.Value, first int)) {
	if draw(items[:min(len(items), maxUnfolded)], 0); len(items) > maxUnfolded {
		d.within("<details><summary>", describe.Counted(len(items)-maxUnfolded, "more "+noun), "</summary>")
		draw(items[maxUnfolded:], maxUnfolded)
		d.tag("</details>")
	}
}

func (d *drawing) members(members []*describe.Value, depth int, crowded bool) {
	if len(members) == 0 {
		return
	}
	d.folded(members, "member", func(members []*describe.Value, _ int) {
		d.tag("<dl>")
		for _, member := range members {
			d.startRow(member)
			d.name(member)
			d.tag("</dt><dd>")
			d.value(member, depth, crowded)
			d.tag("</dd></div>")
		}
		d.tag("</dl>")
	})
}

func (d *drawing) startRow(v *describe.Value) {
	if v.Short() {
		d.tag("<div><dt>")
	} else {
		d.tag(`<div class="long"><dt>`)
	}
}

func (d *drawing) name(member *describe.Value) {
	d.tag(`<bdi dir="ltr">`) // or the same two words in another order could look the same
	d.line(member.Name)
	d.tag("</bdi>")
	if member.Name == "" {
		d.remark("no name")
	}
	if member.NameAsSent {
		d.remark(describe.RemarkAsSent)
	}
	if member.Repeated {
		d.remark(describe.RemarkRepeated)
	}
}

// list draws numbered blocks. If they fit a table, the style sheet makes one of them
// on a screen that has the room, and shows the heads in place of each block's names.
func (d *drawing) list(v *describe.Value, depth int, crowded bool) {
	d.within(`<p class="size">`, v.Count(), "</p>")
	table := isTable(v.Items)
	d.folded(v.InOrder(), "item", func(items []*describe.Value, first int) {
		if table {
			d.tag(`<div class="table"><div class="heads" aria-hidden="true"><span></span>`)
			for _, column := range items[0].InOrder() {
				d.tag("<span>")
				d.name(column)
				d.tag("</span>")
			}
			d.tag("</div>")
		}
		d.tag("<ol>")
		for i, item := range items {
			d.within("<li><b>", strconv.Itoa(first+i+1)+".", "</b> <div>")
			d.value(item, depth, crowded)
			d.tag("</div></li>")
		}
		if d.tag("</ol>"); table {
			d.tag("</div>")
		}
	})
}

// isTable reports whether rows are objects with the same few names, and short values.
func isTable(rows []describe.Value) bool {
	columns := rows[0].Items
	if len(rows) < 2 || len(columns) == 0 || len(columns) > maxColumns {
		return false
	}
	widths := make([]int, len(columns))
	for _, row := range rows {
		if row.Kind != describe.Object || len(row.Items) != len(columns) {
			return false
		}
		for i, cell := range row.Items {
			if !cell.Short() || cell.Name != columns[i].Name || cell.NameAsSent != columns[i].NameAsSent {
				return false
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(cell.Name), utf8.RuneCountInString(cell.Text))
		}
	}
	total := 0
	for _, width := range widths {
		total += width + len(`"" `)
	}
	return total <= maxTableWidth
}

func (d *drawing) defaults(tool parked.Tool) {
	if tool.Defaults == nil && !tool.MoreDefaults {
		return
	}
	d.tag(`<div class="defaults"><p>Not sent. The tool's schema gives these defaults:</p><dl>`)
	for _, one := range tool.Defaults {
		value := describe.Parse(one.Value)
		d.startRow(&value)
		for i, step := range one.Path {
			if i > 0 {
				d.text(" ›")
			}
			if step.Each {
				d.remark("any that lacks it")
				continue
			}
			if i > 0 {
				d.text(" ")
			}
			d.name(&describe.Value{Name: step.Name})
		}
		d.tag("</dt><dd>")
		d.value(&value, 1, true)
		if d.remark("default"); one.OtherCase {
			d.remark("but sent in another case")
		}
		d.tag("</dd></div>")
	}
	if d.tag("</dl>"); tool.MoreDefaults {
		d.tag("<p>The tool has more defaults than there is room for here.</p>")
	}
	d.tag("</div>")
}
