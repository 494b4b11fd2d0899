package ask

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// An Option changes the schema of one [Form]. Options apply in order, to a copy.
type Option struct {
	apply func(*jsonschema.Schema) error
}

// Choices limits a field, given by its JSON name, to these values. A string
// field becomes a single choice, and a string slice a multiple choice.
func Choices(field string, values ...string) Option {
	values = slices.Clone(values)
	return Option{func(schema *jsonschema.Schema) error {
		choice := schema.Properties[field]
		if choice == nil {
			return fmt.Errorf("there is no field %q for Choices: use its JSON name, one of %q", field, schema.PropertyOrder)
		}
		if choice.Items != nil {
			choice = choice.Items
		}
		if choice.Type != "string" || len(values) == 0 {
			return fmt.Errorf("field %q: Choices needs a string or a string slice, and at least one value", field)
		}
		choice.Enum = make([]any, len(values))
		for i, value := range values {
			choice.Enum[i] = value
		}
		return nil
	}}
}

// Schema lets edit change the schema: titles, formats, lengths, ranges, defaults,
// and choices with titles (OneOf, or Items.AnyOf, of Const and Title). A keyword
// that elicitation does not allow makes [Form] fail. An optional field that the
// user leaves out gets its default.
func Schema(edit func(*jsonschema.Schema)) Option {
	return Option{func(schema *jsonschema.Schema) error {
		if edit == nil {
			return errors.New("the function given to Schema is nil")
		}
		edit(schema)
		return nil
	}}
}
