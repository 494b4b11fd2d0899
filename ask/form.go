package ask

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// A form is a schema that fits elicitation, ready to send and to check answers.
type form struct {
	wire     json.RawMessage
	schema   *jsonschema.Schema
	resolved *jsonschema.Resolved
}

// A template is all that is derived once for a type. Nothing changes it.
type template struct {
	schema *jsonschema.Schema
	wire   json.RawMessage
	plain  func() (*form, error) // with no options
}

var templates sync.Map // reflect.Type to func() (*template, error)

func formFor(t reflect.Type, opts []Option) (*form, error) {
	cached, ok := templates.Load(t)
	if !ok {
		cached, _ = templates.LoadOrStore(t, sync.OnceValues(func() (*template, error) { return newTemplate(t) }))
	}
	base, err := cached.(func() (*template, error))()
	if err != nil {
		return nil, err
	}
	if len(opts) == 0 {
		return base.plain()
	}
	return base.with(opts)
}

func newTemplate(t reflect.Type) (*template, error) {
	schema, err := derive(t)
	if err != nil {
		return nil, err
	}
	base := &template{schema: schema}
	base.plain = sync.OnceValues(func() (*form, error) { return base.with(nil) })
	base.wire, err = json.Marshal(schema)
	return base, err
}

func (t *template) with(opts []Option) (*form, error) {
	// Through JSON, because CloneSchemas shares slices and bounds with the original.
	edited := new(jsonschema.Schema)
	if err := json.Unmarshal(t.wire, edited); err != nil {
		return nil, err
	}
	edited.PropertyOrder = slices.Clone(t.schema.PropertyOrder)
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(edited); err != nil {
			return nil, err
		}
	}
	wire, err := json.Marshal(edited)
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}

	// Answers are checked against what is sent, and no value that an option kept.
	f := &form{wire: wire, schema: new(jsonschema.Schema)}
	if err := json.Unmarshal(wire, f.schema); err != nil {
		return nil, err
	}
	if err := checkFit(f.schema, t.schema); err != nil {
		return nil, err
	}
	f.resolved, err = f.schema.Resolve(nil)
	return f, err
}
