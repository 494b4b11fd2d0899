// Package describe reads a call's arguments as a tree, and words them for the
// person who must approve them: as text for a client, and in pieces for a page.
//
// In text, whatever a client chose is either one plain word or stands in quotes.
// Remarks stand in parentheses outside the quotes, where no client can put anything.
package describe

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roundseal/roundseal/internal/format/parked"
)

// Call returns a question that names the tool and then has one argument a
// line. It is fit for a client that may render it as Markdown or HTML.
//
// The text is fingerprinted, so it must stay byte for byte.
func Call(tool, title string, arguments []byte) string {
	root := Arguments(arguments)
	return heading("Run "+promptName(tool, title), &root) + root.flatList()
}

func promptName(tool, title string) string {
	name := verbatim(prompt.name(tool))
	if title != "" && title != tool {
		name = verbatim(prompt.quote(title)) + " (" + name + ")"
	}
	return name
}

// heading has the count of arguments, which tells the reader where the message ends.
func heading(lead string, root *Value) string {
	switch {
	case root.Kind != Object || len(root.Items) == 1:
		return lead + " with this argument?"
	case len(root.Items) == 0:
		return lead + " with no arguments?"
	}
	return fmt.Sprintf("%s with these %d arguments?", lead, len(root.Items))
}

// flatList writes list items, whose lines stay apart in Markdown too.
func (v *Value) flatList() string {
	if remark := v.Remark(); remark != "" {
		return "\n- (" + remark + "): " + verbatim(prompt.flat(v))
	}
	var out strings.Builder
	for i := range v.Items {
		out.WriteString("\n- " + verbatim(prompt.label(&v.Items[i])) + ": " + verbatim(prompt.flat(&v.Items[i])))
	}
	return out.String()
}

// TooLarge reports whether arguments fit neither a page nor a client's limit of characters.
// Ask before describing them, which would cost many times their size.
func TooLarge(arguments []byte, limit int) bool {
	return len(arguments) > parked.MaxSize && Exceeds(arguments, limit)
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
