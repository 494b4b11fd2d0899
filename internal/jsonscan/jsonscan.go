// Package jsonscan reads JSON in place with jsontext, without allocating.
package jsonscan

import (
	"bytes"
	"errors"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrInvalid stands for every fault, since jsontext's errors quote the text.
var ErrInvalid = errors.New("not the expected JSON")

// Readers that mind duplicate names find them faster themselves.
var allowDuplicates = jsontext.AllowDuplicateNames(true)

// A Scanner is a reusable decoder. Its zero value is ready.
type Scanner struct {
	decoder jsontext.Decoder
	source  bytes.Buffer
}

var scanners = sync.Pool{New: func() any { return new(Scanner) }}

// Borrow returns a scanner from a pool.
func Borrow() *Scanner { return scanners.Get().(*Scanner) }

// Return gives back a scanner from [Borrow].
func (s *Scanner) Return() { scanners.Put(s) }

// Start returns a decoder of text, valid until the next Start. It refuses
// invalid Unicode, allows duplicate names, and returns values that point into text.
func (s *Scanner) Start(text []byte) *jsontext.Decoder {
	s.source = *bytes.NewBuffer(text)
	s.decoder.Reset(&s.source, allowDuplicates)
	return &s.decoder
}

// Members calls visit for each member of text, which must be one object and
// nothing else. It stops at the first error.
func (s *Scanner) Members(text []byte, visit func(name []byte, value jsontext.Value) error) error {
	decoder := s.Start(text)
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return ErrInvalid
	}
	for decoder.PeekKind() != '}' {
		quoted, err := decoder.ReadValue()
		if err != nil {
			return ErrInvalid
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return ErrInvalid
		}
		name, _ := Unquote(quoted)
		if err := visit(name, value); err != nil {
			return err
		}
	}
	if _, err := decoder.ReadToken(); err != nil || !AtEnd(decoder) {
		return ErrInvalid
	}
	return nil
}

// AtEnd reports whether only white space is left.
func AtEnd(decoder *jsontext.Decoder) bool {
	return len(Trim(decoder.UnreadBuffer())) == 0
}

// Trim cuts JSON's white space from both ends of text.
func Trim(text []byte) []byte {
	if len(text) == 0 || text[0] > ' ' && text[len(text)-1] > ' ' {
		return text // bytes.Trim would first build a table
	}
	return bytes.Trim(text, " \t\r\n")
}

// Unquote returns the content of a value that a Scanner has read, if it is a
// string. The result may point into value.
func Unquote(value jsontext.Value) ([]byte, error) {
	if value[0] != '"' {
		return nil, ErrInvalid
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1], nil
	}
	return jsontext.AppendUnquote(make([]byte, 0, len(value)), value)
}
