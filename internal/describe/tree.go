package describe

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/jsonscan"
)

// A Kind is the type of a [Value].
type Kind byte

// The kinds of value.
const (
	Literal Kind = iota // a number, true, false or null
	String
	Object
	List
	Unreadable // not JSON, and all in Text
)

// MaxDepth is how many levels are drawn as levels. What lies deeper stands on one line.
const MaxDepth = 16

// maxShort is the size of the largest value that is read at a glance.
const maxShort = 80

// A Value is a call's arguments, or a part of them.
type Value struct {
	Name  string  // if it is a member
	Text  string  // a string's content, or a literal
	Items []Value // an object's members, or a list's items
	Size  int     // in bytes, as JSON
	Kind  Kind

	// Repeated is set if an earlier member has its name, in whichever case.
	Repeated bool

	// These are set for a string that is not valid Unicode, and is therefore kept as
	// it was sent. Unquoting turns every fault into U+FFFD, so two would read the same.
	NameAsSent, TextAsSent bool
}

// Arguments reads the form of arguments that is hashed, so what is shown is what runs.
func Arguments(arguments []byte) Value { return Parse(arghash.Form(arguments)) }

// Parse reads any text as it is. The decoder's limit bounds the depth.
func Parse(text []byte) Value {
	r := reader{text: string(text), decoder: jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	root, err := r.value()
	if err != nil || !jsonscan.AtEnd(r.decoder) {
		return Value{Kind: Unreadable, Text: r.text, Size: len(text)}
	}
	return root
}

type reader struct {
	text    string
	decoder *jsontext.Decoder
}

func (r *reader) value() (Value, error) {
	switch r.decoder.PeekKind() {
	case '{':
		return r.items(Object, '}')
	case '[':
		return r.items(List, ']')
	}
	v, _, err := r.scalar()
	return v, err
}

// scalar also returns what a decoder makes of a string.
func (r *reader) scalar() (v Value, decoded string, _ error) {
	literal, err := r.decoder.ReadValue()
	if err != nil {
		return v, "", err
	}
	end := int(r.decoder.InputOffset())
	if v.Text, v.Size = r.text[end-len(literal):end], len(literal); literal[0] != '"' {
		return v, "", nil
	}
	if v.Kind, v.Text = String, v.Text[1:len(v.Text)-1]; !strings.Contains(v.Text, `\`) && utf8.ValidString(v.Text) {
		return v, v.Text, nil
	}
	unquoted, invalid := jsontext.AppendUnquote(nil, literal)
	if decoded, v.TextAsSent = string(unquoted), invalid != nil; !v.TextAsSent {
		v.Text = decoded
	}
	return v, decoded, nil
}

func (r *reader) items(kind Kind, end jsontext.Kind) (Value, error) {
	v, seen := Value{Kind: kind}, map[string]bool{}
	_, err := r.decoder.ReadToken()
	start := r.decoder.InputOffset() - 1
	for err == nil && r.decoder.PeekKind() != end {
		var item Value
		if kind == Object {
			item, err = r.member(seen)
		} else {
			item, err = r.value()
		}
		if len(v.Items) == cap(v.Items) { // append's own small steps would copy a long list five times
			v.Items = slices.Grow(v.Items, len(v.Items))
		}
		v.Items = append(v.Items, item)
	}
	if err == nil {
		_, err = r.decoder.ReadToken()
	}
	v.Size = int(r.decoder.InputOffset() - start)
	return v, err
}

func (r *reader) member(seen map[string]bool) (Value, error) {
	name, decoded, err := r.scalar()
	if err != nil {
		return name, err
	}
	v, err := r.value()
	folded := arghash.FoldName(decoded)
	v.Name, v.NameAsSent, v.Repeated = name.Text, name.TextAsSent, seen[folded]
	seen[folded] = true
	return v, err
}

// HasLines reports whether v is a string with a line break.
func (v *Value) HasLines() bool {
	return v.Kind == String && !v.TextAsSent && strings.Contains(v.Text, "\n")
}

// Short reports whether v is read at a glance, on one line.
func (v *Value) Short() bool {
	return len(v.Items) == 0 && !v.HasLines() && (v.Size <= maxShort || len(v.Text) <= utf8.UTFMax*maxShort && utf8.RuneCountInString(v.Text) <= maxShort)
}

// InOrder returns v's items in the order in which they are shown: an object's short
// members first, and then the rest by size. With a repeated name the order decides
// which value counts, and so it stays.
func (v *Value) InOrder() []*Value {
	items, keep := make([]*Value, len(v.Items)), v.Kind != Object
	for i := range items {
		items[i] = &v.Items[i]
		keep = keep || items[i].Repeated
	}
	if keep {
		return items
	}
	var long []*Value
	short := slices.DeleteFunc(items, func(item *Value) bool {
		if item.Short() {
			return false
		}
		long = append(long, item)
		return true
	})
	slices.SortStableFunc(long, func(a, b *Value) int { return cmp.Compare(a.Size, b.Size) })
	return append(short, long...)
}
