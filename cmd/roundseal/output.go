package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/roundseal/roundseal/internal/text"
)

// An output gathers a command's result. Nothing that it is given can reach the
// terminal as anything but text.
type output struct{ bytes.Buffer }

func (o *output) line(format string, args ...any) {
	o.WriteString(escape(fmt.Sprintf(format, args...)) + "\n")
}

func (o *output) table(rows [][]string) {
	table := tabwriter.NewWriter(o, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = escape(row[i])
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // to memory
	}
	_ = table.Flush()
}

func (o *output) json(value any) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	o.encoded(append(encoded, '\n'))
	return err
}

// encoded escapes the controls that JSON lets through and a terminal obeys, such as U+009B.
func (o *output) encoded(encoded []byte) {
	for _, r := range string(encoded) {
		if r == '\n' || unicode.IsPrint(r) {
			o.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			_, _ = fmt.Fprintf(o, `\u%04x`, unit)
		}
	}
}

// tell prints a message for the person at the terminal.
func tell(format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		_, _ = fmt.Fprintln(os.Stderr, escape(line))
	}
}

// oneLine keeps tell from starting a new line in value.
func oneLine(value any) string { return escape(fmt.Sprint(value)) }

// escape spells out the runes that do not print.
func escape(s string) string {
	var escaped strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(text.Escape(string(r)))
		}
	}
	return escaped.String()
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}
