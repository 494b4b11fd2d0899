// Package form reads the schema of an elicitation form, and checks answers
// against it. Package ask and approval pages share it, so that they agree.
package form

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/roundseal/roundseal/internal/jsonscan"
)

// A Form is the fields of a flat schema, in the schema's order.
type Form []Field

// A Field is one property. Schema.Type is string, number, integer, boolean or array.
type Field struct {
	Name     string
	Required bool
	Schema   *jsonschema.Schema
	Choices  []Choice // of a single choice, or of an array

	// Exact is for a number whose digits the handler reads, as a json.Number.
	Exact bool

	// Typed is for a number as a person typed it, which has not yet passed through a float64.
	Typed bool

	resolved *jsonschema.Resolved
}

// A Choice is one value of a field, and what to call it.
type Choice struct{ Value, Title string }

// Label returns what a person sees the field called.
func (f Field) Label() string { return cmp.Or(f.Schema.Title, f.Name) }

// Parse reads a requestedSchema. An empty one has no fields.
func Parse(schema json.RawMessage) (Form, error) {
	var root struct {
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required"`
	}
	if len(schema) > 0 && json.Unmarshal(schema, &root) != nil {
		return nil, errors.New("the schema is not an object with properties")
	}
	if len(root.Properties) == 0 || string(root.Properties) == "null" {
		return nil, nil
	}
	var form Form
	err := new(jsonscan.Scanner).Members(root.Properties, func(name []byte, value jsontext.Value) error {
		field := Field{Name: string(name), Required: slices.Contains(root.Required, string(name))}
		if err := field.read(value); err != nil {
			return fmt.Errorf("field %.100q: %w", name, err)
		}
		form = append(form, field)
		return nil
	})
	return form, err
}

func (f *Field) read(schema []byte) (err error) {
	f.Schema = new(jsonschema.Schema)
	if err := json.Unmarshal(schema, f.Schema); err != nil {
		return err
	}
	if len(f.Schema.Types) == 2 && f.Schema.Types[0] == "null" { // as derived for a pointer or a slice
		f.Schema.Type, f.Schema.Types = f.Schema.Types[1], nil
	}
	f.Choices = choicesOf(f.Schema)
	if f.Schema.Type == "" && f.Choices != nil {
		f.Schema.Type = "string"
	}
	if f.Schema.Type == "array" && f.Schema.Items != nil {
		f.Choices = choicesOf(f.Schema.Items)
	}
	if !slices.Contains([]string{"string", "number", "integer", "boolean"}, f.Schema.Type) && (f.Schema.Type != "array" || f.Choices == nil) {
		return errors.New("a form holds only strings, numbers, booleans and multiple choices")
	}
	f.resolved, err = f.Schema.Resolve(nil)
	return err
}

func choicesOf(schema *jsonschema.Schema) (choices []Choice) {
	names, _ := schema.Extra["enumNames"].([]any)
	for i, value := range schema.Enum {
		if value, ok := value.(string); ok {
			var title string
			if i < len(names) {
				title, _ = names[i].(string)
			}
			choices = append(choices, Choice{value, cmp.Or(title, value)})
		}
	}
	for _, option := range slices.Concat(schema.OneOf, schema.AnyOf) {
		if option != nil && option.Const != nil {
			if value, ok := (*option.Const).(string); ok {
				choices = append(choices, Choice{value, cmp.Or(option.Title, value)})
			}
		}
	}
	return choices
}

// Outline says whether a schema has a field, and whether one is a multiple
// choice. It takes any schema, also one that [Parse] refuses.
func Outline(schema json.RawMessage) (hasField, hasMultipleChoice bool) {
	var root struct {
		Properties map[string]struct {
			Items json.RawMessage `json:"items"`
		} `json:"properties"`
	}
	_ = json.Unmarshal(schema, &root) // what it cannot read is the client's to judge
	for _, property := range root.Properties {
		hasMultipleChoice = hasMultipleChoice || property.Items != nil
	}
	return len(root.Properties) > 0, hasMultipleChoice
}
