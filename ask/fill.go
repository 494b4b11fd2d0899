package ask

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/form"
	"github.com/roundseal/roundseal/internal/format/journal"
)

// fill returns the T for an answer and the content to record, or why there is none.
func fill[T any](fields form.Form, sent json.RawMessage, opts []Option) (value T, content json.RawMessage, _ *asking.Misfit) {
	content, misfits := fields.Check(sent)
	if misfits != nil {
		return value, nil, misfitOf(misfits)
	}
	if json.Unmarshal(content, &value) != nil {
		// A type such as an IP address has a format that its schema cannot show.
		content = withoutBlanks(content, undecodable[T](fields, content))
		if value = *new(T); json.Unmarshal(content, &value) != nil {
			return value, nil, misfitOf(undecodable[T](fields, content))
		}
	}
	for _, opt := range opts {
		if opt.check == nil {
			continue
		}
		if err := opt.check(value); err != nil {
			return value, nil, new(asking.Unfit(err.Error()))
		}
	}
	return value, content, nil
}

// withoutBlanks leaves out those of fields that are optional and hold "".
func withoutBlanks(content json.RawMessage, fields []form.Field) json.RawMessage {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(content, &values) // Check has just written it
	for _, field := range fields {
		if !field.Required && string(values[field.Name]) == `""` {
			delete(values, field.Name)
		}
	}
	content, _ = journal.Marshal(values)
	return content
}

// undecodable returns the fields whose Go type refuses a value that their schema allows.
func undecodable[T any](fields form.Form, content json.RawMessage) (refused []form.Field) {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(content, &values) // Check has just written it
	for _, field := range fields {
		alone, _ := json.Marshal(map[string]json.RawMessage{field.Name: values[field.Name]})
		if values[field.Name] != nil && json.Unmarshal(alone, new(T)) != nil {
			refused = append(refused, field)
		}
	}
	return refused
}

func misfitOf(fields []form.Field) *asking.Misfit {
	var names, needs []string
	for _, field := range fields {
		name := strconv.Quote(field.Name)
		if field.Label() != field.Name {
			name = fmt.Sprintf("%q (%s)", field.Label(), field.Name)
		}
		names, needs = append(names, field.Name), append(needs, name+" needs "+field.Needs())
	}
	if len(needs) == 0 {
		needs = append(needs, "its values do not go together")
	}
	return new(asking.Unfit(strings.Join(needs, "; ")+".", names...))
}
