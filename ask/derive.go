package ask

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// derive returns the flat schema of a struct type.
func derive(t reflect.Type) (*jsonschema.Schema, error) {
	if t.Kind() != reflect.Struct || isText(t) {
		return nil, fmt.Errorf("%v is not a struct of fields: wrap it in one, with a field for each input", t)
	}
	textTypes := map[reflect.Type]*jsonschema.Schema{}
	names := map[string]bool{}
	for _, field := range reflect.VisibleFields(t) {
		if err := checkField(field, names, textTypes); err != nil {
			return nil, fmt.Errorf("field %s of %v %w", field.Name, t, err)
		}
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: textTypes})
	if err != nil {
		return nil, err
	}
	schema.AdditionalProperties = nil
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for _, property := range schema.Properties {
		dropNull(property)
		dropNull(property.Items)
	}
	return schema, nil
}

// checkField refuses a field that a form cannot show, or that encoding/json
// would fill otherwise than its schema says. It notes the types read from text.
func checkField(field reflect.StructField, names map[string]bool, textTypes map[reflect.Type]*jsonschema.Schema) error {
	tag, t := field.Tag.Get("json"), indirect(field.Type)
	name, flags, _ := strings.Cut(tag, ",")
	if field.Anonymous {
		if name != "" || t.Kind() != reflect.Struct || field.Type != t && !field.IsExported() {
			return fmt.Errorf("is an embedded %v that JSON does not flatten: give the field a name, or embed a plain struct with no tag", field.Type)
		}
		return nil
	}
	if !field.IsExported() || tag == "-" {
		return nil
	}
	if name == "" {
		name = field.Name
	}
	if names[name] {
		return fmt.Errorf("has the JSON name %q of another field: give it its own", name)
	}
	names[name] = true
	if slices.Contains(strings.Split(flags, ","), "string") {
		return fmt.Errorf("is tagged %q: drop the string option", tag)
	}

	isList := !isText(t) && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array)
	if isList {
		t = indirect(t.Elem())
	}
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		textTypes[t] = &jsonschema.Schema{Type: "string", Format: "date-time"}
	case isText(t):
		textTypes[t] = &jsonschema.Schema{Type: "string"}
	case t == reflect.TypeFor[json.Number]():
		textTypes[t] = &jsonschema.Schema{Type: "number"}
	case t.Kind() == reflect.String:
	case !isList && (t.Kind() == reflect.Bool || zero.CanInt() || zero.CanUint() || zero.CanFloat()):
	default:
		return fmt.Errorf("is a %v: a form holds only strings, numbers, booleans and slices of strings", field.Type)
	}
	return nil
}

func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// dropNull undoes the null that jsonschema allows for pointers and slices.
func dropNull(schema *jsonschema.Schema) {
	if schema != nil && len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type, schema.Types = schema.Types[1], nil
	}
}
