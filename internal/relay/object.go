package relay

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roundseal/roundseal/internal/jsonscan"
)

// An object is the members of a JSON object, as they were written. Names are exact, and
// of two that are the same, the last counts. What is no object reads as an empty one.
type object []member

type member struct {
	name  string
	value json.RawMessage // nil if the text breaks off in it
	end   int             // of the value, in the text that it was read from
	inner object          // if it was opened
}

var errNoObject = errors.New("it is not one JSON object")

// Real peers write half a surrogate pair, and a client's names are checked apart.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// parseObject also reads the members of those named open, in the same pass, since they can
// be large. With an error, it returns the members that came before that.
func parseObject(text []byte, open string) (object, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), lenient...)
	members, err := readMembers(decoder, text, open)
	if err != nil || !jsonscan.AtEnd(decoder) {
		return members, errNoObject // jsontext's error quotes the text
	}
	return members, nil
}

func readMembers(decoder *jsontext.Decoder, text []byte, open string) (members object, err error) {
	if decoder.PeekKind() != '{' {
		return nil, errNoObject
	}
	for _, err = decoder.ReadToken(); err == nil && decoder.PeekKind() != '}'; {
		var name jsontext.Token
		if name, err = decoder.ReadToken(); err != nil {
			break
		}
		m, start := member{name: name.String()}, decoder.InputOffset()
		if open != "" && m.name == open && decoder.PeekKind() == '{' {
			m.inner, err = readMembers(decoder, text, "")
		} else {
			_, err = decoder.ReadValue()
		}
		if err == nil {
			m.end = int(decoder.InputOffset())
			m.value = bytes.TrimLeft(text[start:m.end:m.end], ": \t\r\n")
		}
		members = append(members, m)
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return members, err
}

func objectOf(value json.RawMessage) object {
	if len(value) == 0 {
		return nil
	}
	members, err := parseObject(value, "")
	if err != nil {
		return nil
	}
	return members
}

func (o object) find(name string) (member, bool) {
	for _, m := range slices.Backward(o) {
		if m.name == name {
			return m, true
		}
	}
	return member{}, false
}

// get returns nil for a member that is absent or null.
func (o object) get(name string) json.RawMessage {
	if m, _ := o.find(name); string(m.value) != "null" {
		return m.value
	}
	return nil
}

func (o object) has(name string) bool { return o.get(name) != nil }

func (o object) child(name string) object {
	if m, _ := o.find(name); m.inner != nil {
		return m.inner
	}
	return objectOf(o.get(name))
}

// text returns "" for what is no string, and U+FFFD for what is no Unicode.
func (o object) text(name string) string { return unquote(o.get(name)) }

func unquote(value json.RawMessage) string {
	if !isString(value) {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}

func isString(value json.RawMessage) bool { return len(value) > 0 && value[0] == '"' }

// flag returns nil for what is neither true nor false.
func (o object) flag(name string) *bool {
	if value := string(o.get(name)); value == "true" || value == "false" {
		return new(value == "true")
	}
	return nil
}

func (o object) list(name string) (items []json.RawMessage) {
	_ = json.Unmarshal(o.get(name), &items) // what is no list has none
	return items
}

// values returns nil if there are none.
func (o object) values() (values map[string]json.RawMessage) {
	for _, m := range o {
		if values == nil {
			values = make(map[string]json.RawMessage, len(o))
		}
		values[m.name] = m.value
	}
	return values
}

// with returns a copy in which name has this value or, if that is nil, is absent.
func (o object) with(name string, value json.RawMessage) object {
	own := slices.DeleteFunc(slices.Clone(o), func(m member) bool { return m.name == name })
	if value == nil {
		return own
	}
	return append(own, member{name: name, value: value})
}

// encode leaves each value as it was written.
func (o object) encode() json.RawMessage {
	text := []byte("{")
	for i, m := range o {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, quote(m.name)...), ':'), m.value...)
	}
	return append(text, '}')
}

func quote(text string) json.RawMessage {
	quoted, _ := jsontext.AppendQuote(nil, text) // which writes U+FFFD for what is no Unicode
	return quoted
}

// quoteIfAny returns nil for "".
func quoteIfAny(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	return quote(text)
}

// encodeIfAny returns an object of values, or nil if there are none.
func encodeIfAny(values map[string]json.RawMessage) json.RawMessage {
	if len(values) == 0 {
		return nil
	}
	var members object
	for _, name := range slices.Sorted(maps.Keys(values)) {
		members = append(members, member{name: name, value: values[name]})
	}
	return members.encode()
}
