package describe

import "strings"

// The remarks on a name or a value.
const (
	RemarkRepeated = "repeated name"
	RemarkAsSent   = "invalid Unicode, as sent"
)

// Flat returns v whole and on one line, with escapes, for a page.
func (v *Value) Flat() string { return page.flat(v) }

func (m medium) flat(v *Value) string {
	var out strings.Builder
	m.writeFlat(&out, v)
	return out.String()
}

func (m medium) writeFlat(out *strings.Builder, v *Value) {
	switch v.Kind {
	case Literal:
		out.WriteString(v.Text)
	case String:
		out.WriteString(m.spell(v.Text, v.TextAsSent, m.quote))
	case Unreadable: // never cut, since the cut could hide a member
		out.WriteString(m.quoteWhole(v.Text))
	case Object, List:
		brackets := "[]"
		if v.Kind == Object {
			brackets = "{}"
		}
		out.WriteByte(brackets[0])
		for i := range v.Items {
			if i > 0 {
				out.WriteString(", ")
			}
			if v.Kind == Object {
				out.WriteString(m.label(&v.Items[i]) + ": ")
			}
			m.writeFlat(out, &v.Items[i])
		}
		out.WriteByte(brackets[1])
	}
}

// label returns a member's name as it is shown.
func (m medium) label(member *Value) string {
	label := m.spell(member.Name, member.NameAsSent, m.name)
	if member.Repeated {
		label += " (" + RemarkRepeated + ")"
	}
	return label
}

func (m medium) spell(text string, asSent bool, show func(string) string) string {
	if asSent {
		return m.quote(text) + " (" + RemarkAsSent + ")"
	}
	return show(text)
}

// Remark returns what stands for the name of arguments that are no object, or "".
func (v *Value) Remark() string {
	switch v.Kind {
	case Object:
		return ""
	case Unreadable:
		return "not readable as JSON"
	}
	return "not an object"
}
