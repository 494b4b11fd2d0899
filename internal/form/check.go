package form

import (
	"bytes"
	"encoding/json"
	"math"
	"net/mail"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/journal"
)

// Clients and SDKs carry numbers as a float64. A number past these limits may not
// be what the user typed.
const (
	maxExactInteger = 1<<53 - 1
	maxExactDigits  = 15
)

// Check returns the content of an answer as a handler will get it, or else the
// fields that it does not fit. An optional field that is null, or "" where that
// cannot be valid, counts as left out, and then gets its default.
func (form Form) Check(content json.RawMessage) (_ json.RawMessage, misfits []Field) {
	// Only exact names pass. encoding/json would let an unchecked "Amount" fill
	// the field "amount".
	var sent map[string]json.RawMessage
	if len(content) > 0 && json.Unmarshal(content, &sent) != nil && len(form) > 0 {
		return nil, form[:1]
	}
	values := make(map[string]any, len(form))
	for _, field := range form {
		raw := sent[field.Name]
		value, ok := field.Value(raw)
		if !ok && !field.Required && (raw == nil || string(raw) == "null" || string(raw) == `""`) {
			if value, ok = field.Value(field.Schema.Default); !ok {
				continue
			}
		}
		if !ok {
			misfits = append(misfits, field)
		}
		values[field.Name] = value
	}
	if misfits != nil {
		return nil, misfits
	}
	content, _ = journal.Marshal(values) // they came from JSON
	return content, nil
}

// Value decodes raw, if that is a valid answer for f.
func (f Field) Value(raw json.RawMessage) (value any, ok bool) {
	if json.Unmarshal(raw, &value) != nil || f.resolved.Validate(value) != nil {
		return nil, false
	}
	// What follows is what a JSON Schema validator leaves out.
	switch value := value.(type) {
	case string:
		valid := Formats[f.Schema.Format]
		return value, valid == nil || valid(value)
	case float64:
		switch {
		case f.LosesDigits(string(raw)):
			return nil, false
		case f.Typed && f.Schema.Type == "number" && !bytes.ContainsAny(raw, "eE"): // so that 10.50 stays so
			return json.Number(raw), true
		case f.Exact:
			return json.Number(raw), math.Abs(value) <= maxExactInteger && fewDigits(string(raw))
		}
		return value, f.Schema.Type != "integer" || math.Abs(value) <= maxExactInteger
	case []any:
		chosen := map[string]bool{}
		for _, item := range value {
			choice, ok := item.(string)
			if !ok || chosen[choice] {
				return nil, false
			}
			chosen[choice] = true
		}
	}
	return value, true
}

// LosesDigits reports whether literal is a typed number that a handler might read as another.
func (f Field) LosesDigits(literal string) bool {
	_, err := strconv.ParseFloat(literal, 64)
	return f.Typed && err == nil && !arghash.SurvivesFloat(literal)
}

// fewDigits reports whether a number is an integer literal, or short enough to
// have passed through a float64 unchanged.
func fewDigits(literal string) bool {
	mantissa, _, hasExponent := strings.Cut(strings.ToLower(literal), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	return fraction == "" && !hasExponent || len(strings.Trim(whole+fraction, "-0")) <= maxExactDigits
}

// Formats has a check for each format that elicitation knows.
var Formats = map[string]func(string) bool{
	"email": func(s string) bool {
		address, err := mail.ParseAddress(s)
		return err == nil && address.Address == s // no display name or comment
	},
	"uri": func(s string) bool {
		parsed, err := url.Parse(s)
		return err == nil && parsed.IsAbs() && !strings.ContainsFunc(s, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	},
	"date": func(s string) bool {
		_, err := time.Parse(time.DateOnly, s)
		return err == nil
	},
	"date-time": func(s string) bool {
		_, err := time.Parse(time.RFC3339, s)
		// Parse also takes a one-digit hour, and a comma for the decimal point.
		return err == nil && s[len("2006-01-02T15")] == ':' && !strings.Contains(s, ",")
	},
}
