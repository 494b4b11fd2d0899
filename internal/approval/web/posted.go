package web

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// localMinutes is what a datetime-local control sends unless it shows seconds.
const localMinutes = "2006-01-02T15:04"

// htmlNumber is a number as HTML allows it, which unlike JSON includes 007 and .5.
var htmlNumber = regexp.MustCompile(`^(-?)0*(\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// A browser sends every line break as CRLF.
var lineFeeds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// read keeps what was posted, to show it again, and returns it as the value that
// a client would send, or nil for none. What it cannot convert it returns as it
// is, for the schema to refuse.
func (c *control) read(posted []string) any {
	c.values = make([]string, len(posted))
	choices := map[string]string{}
	for _, choice := range c.field.Choices {
		choices[lineFeeds.Replace(choice.Value)] = choice.Value
	}
	for i, value := range posted {
		value = lineFeeds.Replace(value)
		c.values[i] = cmp.Or(choices[value], value)
	}
	value := c.Value()
	switch {
	case c.Type == "checkboxes" && len(posted) == 0 && c.MayBeEmpty():
		return nil
	case c.Type == "checkboxes" || len(posted) > 1:
		return c.values
	case c.Type == "checkbox" && (c.Ticked() || value == "" || value == "false"):
		return c.Ticked() // an unticked box sends nothing, whatever its default
	case value == "" && (len(posted) == 0 || !c.takesBlank()):
		return nil
	case c.field.Required && c.field.Choices == nil && isBlank(value):
		return nil
	case c.Type == "number":
		if parts := htmlNumber.FindStringSubmatch(value); parts != nil && strings.ContainsAny(strings.TrimSuffix(value, parts[4]), "0123456789") {
			return json.Number(parts[1] + cmp.Or(parts[2], "0") + parts[3] + parts[4])
		}
	case c.Type == "datetime-local":
		for _, layout := range []string{localMinutes, localMinutes + ":05"} {
			if moment, err := time.Parse(layout, value); err == nil {
				return moment.Format(time.RFC3339Nano)
			}
		}
	}
	return value
}

// isBlank reports whether a value has nothing in it that can be seen.
func isBlank(value string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Cf, r) })
}

// takesBlank reports whether a blank is an answer: a default that the person has
// cleared, or a choice. Any other blank is no answer.
func (c *control) takesBlank() bool {
	_, valid := c.field.Value(json.RawMessage(`""`))
	return valid && (c.field.Choices != nil || !c.field.Required && c.field.Schema.Default != nil)
}
