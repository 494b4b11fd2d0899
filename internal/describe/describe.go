// Package describe writes a call's arguments for the person who must approve
// them. It shows the form that is hashed, so what is shown is what runs.
//
// Whatever a client chose is either one plain word or stands in quotes. Remarks
// stand in parentheses outside the quotes, where no client can put anything.
package describe

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// An Argument is one argument as a person reads it. Strings keep their quotes,
// so that "1" differs from 1. Neither field holds a line break.
type Argument struct{ Name, Value string }

// Arguments returns every argument, whole, for a page that shows text as text.
// Arguments that are not a JSON object come back as one, named by a remark.
func Arguments(arguments []byte) []Argument { return page.arguments(arguments) }

// Call returns a question that names the tool and then has one argument a
// line. It is fit for a client that may render it as Markdown or HTML.
func Call(tool, title string, arguments []byte) string {
	var out strings.Builder
	name := verbatim(prompt.name(tool))
	if title != "" && title != tool {
		name = verbatim(prompt.quote(title)) + " (" + name + ")"
	}
	// The count tells the reader where the message ends.
	list := prompt.arguments(arguments)
	switch len(list) {
	case 0:
		fmt.Fprintf(&out, "Run %s with no arguments?", name)
	case 1:
		fmt.Fprintf(&out, "Run %s with this argument?", name)
	default:
		fmt.Fprintf(&out, "Run %s with these %d arguments?", name, len(list))
	}
	for _, argument := range list {
		// As list items, the lines stay apart in Markdown too.
		fmt.Fprintf(&out, "\n- %s: %s", verbatim(argument.Name), verbatim(argument.Value))
	}
	return out.String()
}

// Exceeds reports whether [Call] is sure to write more than limit characters for
// arguments. It reads no more of them than it must, and builds nothing.
func Exceeds(arguments []byte, limit int) bool {
	const longestEscape = len(`\ud83d\ude00`)
	decoder := jsontext.NewDecoder(bytes.NewBuffer(arguments), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for least := 0; least <= limit; {
		start := decoder.InputOffset()
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if least++; token.Kind() == '"' {
			literal := bytes.TrimLeft(arguments[start:decoder.InputOffset()], " \t\r\n,:")
			least += min(len(literal)/longestEscape, head+tail)
		}
	}
	return true
}

// A medium is where the text will be shown.
type medium int

const (
	page   medium = iota // shows text as text, and has room for all of it
	prompt               // may render markup and links, and has little room
)
