package web

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/roundseal/roundseal/internal/describe"
	"github.com/roundseal/roundseal/internal/form"
)

const (
	maxRadios  = 6   // more choices make a menu
	maxOneLine = 200 // a string that may be longer gets a text area
)

// A control is a field of a form, as HTML.
type control struct {
	ID, Name string
	Type     string // that of an input, or textarea, select or checkboxes
	Wrong    bool

	field  form.Field
	values []string // as a browser would post them
}

var inputTypes = map[string]string{"email": "email", "uri": "url", "date": "date", "date-time": "datetime-local"}

func newControl(field form.Field, id, name string, typed json.RawMessage) *control {
	c := &control{ID: id, Name: name, Type: "text", field: field}
	schema := field.Schema
	for _, initial := range []json.RawMessage{schema.Default, typed} {
		if _, ok := field.Value(initial); ok {
			c.values = valuesOf(initial)
		}
	}
	switch {
	case schema.Type == "boolean":
		c.Type = "checkbox"
	case schema.Type == "array":
		c.Type = "checkboxes"
	case schema.Type != "string":
		c.Type = "number"
	case len(field.Choices) > maxRadios:
		c.Type = "select"
	case field.Choices != nil:
		c.Type = "radio"
	case inputTypes[schema.Format] != "":
		c.Type = inputTypes[schema.Format]
	case strings.ContainsAny(c.Value(), "\r\n") || schema.MaxLength != nil && *schema.MaxLength > maxOneLine:
		c.Type = "textarea"
	}
	if moment, err := time.Parse(time.RFC3339, c.Value()); err == nil && c.Type == "datetime-local" {
		c.values = []string{strings.TrimSuffix(moment.UTC().Format("2006-01-02T15:04:05.999"), ":00")}
	}
	return c
}

// valuesOf spells a field's JSON value as a browser would post it.
func valuesOf(raw json.RawMessage) []string {
	var list []string
	var one string
	switch {
	case json.Unmarshal(raw, &list) == nil:
		return list
	case json.Unmarshal(raw, &one) == nil:
		return []string{one}
	}
	return []string{string(raw)}
}

// say puts a field's JSON value in words.
func (c *control) say(raw json.RawMessage) string {
	values := valuesOf(raw)
	for i, value := range values {
		if at := slices.IndexFunc(c.field.Choices, func(choice form.Choice) bool { return choice.Value == value }); at >= 0 {
			values[i] = c.field.Choices[at].Title
		}
	}
	said := strings.Join(values, ", ")
	switch {
	case c.Type == "checkbox" && said == "true":
		return "Yes"
	case c.Type == "checkbox":
		return "No"
	case said == "":
		return "None"
	}
	return said
}

func (c *control) Label() string       { return c.field.Label() }
func (c *control) Description() string { return c.field.Schema.Description }
func (c *control) Required() bool      { return c.field.Required }
func (c *control) Ticked() bool        { return c.Value() == "true" || c.Value() == "on" }

func (c *control) Value() string {
	if len(c.values) == 0 {
		return ""
	}
	return c.values[0]
}

type option struct {
	Value, Title string
	Chosen       bool
}

func (c *control) Options() (options []option) {
	chosen := map[string]bool{}
	for _, value := range c.values {
		chosen[value] = true
	}
	for _, choice := range c.field.Choices {
		options = append(options, option{choice.Value, choice.Title, chosen[choice.Value]})
	}
	return options
}

// MayBeEmpty reports whether leaving the field alone gives no value at all.
func (c *control) MayBeEmpty() bool { return !c.field.Required && c.field.Schema.Default == nil }

// Min and Max are whole for an integer, since a browser counts steps from Min.
func (c *control) Min() string { return c.bound(c.field.Schema.Minimum, math.Ceil) }
func (c *control) Max() string {
	return cmp.Or(lastMoments[c.Type], c.bound(c.field.Schema.Maximum, math.Floor))
}

// lastMoments stop a browser at the fourth digit of a year.
var lastMoments = map[string]string{"date": "9999-12-31", "datetime-local": "9999-12-31T23:59"}

func (c *control) bound(limit *float64, round func(float64) float64) string {
	if limit == nil {
		return ""
	}
	value := *limit
	if c.field.Schema.Type == "integer" {
		value = round(value)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// Step allows fractions and seconds, which a browser would otherwise refuse.
func (c *control) Step() string {
	if c.field.Schema.Type == "number" || c.Type == "datetime-local" && len(c.Value()) > len(localMinutes) {
		return "any"
	}
	return ""
}

// Hint gives the limits and the characters that the control itself does not show.
func (c *control) Hint() string {
	s := c.field.Schema
	var hints []string
	switch {
	case c.Type == "datetime-local":
		hints = append(hints, "In UTC, where it is now "+time.Now().UTC().Format("15:04")+".")
	case c.Wrong: // the error says the same
	case s.Minimum != nil || s.Maximum != nil || s.MinLength != nil || s.MaxLength != nil || s.MinItems != nil || s.MaxItems != nil:
		hints = append(hints, c.Needs())
	}
	if _, ok := c.field.Value(s.Default); ok && !c.field.Required && !c.takesBlank() && c.Type != "checkbox" && c.field.Choices == nil {
		hints = append(hints, "Left blank, it is "+c.say(s.Default)+".")
	}
	if value := strings.ReplaceAll(c.Value(), "\r\n", "\n"); c.field.Choices == nil && hidesSomething(value) {
		hints = append(hints, "What is filled in has characters that you cannot see. Spelled out, it is: "+value)
	}
	return strings.Join(hints, " ")
}

func hidesSomething(value string) bool {
	return slices.ContainsFunc(strings.Split(value, "\n"), func(line string) bool { return describe.InProse.Text(line) != line })
}

// Needs tells the person what a valid answer is, in the terms of the control.
func (c *control) Needs() string {
	s := c.field.Schema
	switch c.Type {
	case "checkbox":
		return "This answer is not allowed. Change it, or decline."
	case "radio", "select":
		return "Choose one of these."
	case "date":
		return "Enter a date whose year has four digits, such as 31 January 2027."
	case "datetime-local":
		return "Enter a date whose year has four digits, and a time."
	case "number":
		if c.Wrong && c.field.LosesDigits(c.Value()) {
			return "This has more digits than can be passed on unchanged. Enter at most 15."
		}
	case "text", "textarea":
		if c.Wrong && c.Value() != "" && isBlank(c.Value()) {
			return "Enter more than spaces."
		}
	case "checkboxes":
		count, _, _ := strings.Cut(strings.TrimPrefix(c.field.Needs(), "a list"), " out of ")
		if count == "" {
			return "Choose only from these."
		}
		return "Choose" + strings.TrimPrefix(count, " of") + "."
	}
	needs := "Enter " + strings.TrimPrefix(c.field.Needs(), "valid ")
	if s.Pattern != "" && c.Wrong {
		needs += " that matches the pattern " + s.Pattern
	}
	return needs + "."
}
