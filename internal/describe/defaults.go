package describe

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/format/journal"
	"github.com/roundseal/roundseal/internal/format/parked"
)

const (
	maxDefaultsSize = 64 << 10
	maxAlternatives = 64 // that one value's schema is made of, by $ref and allOf
)

// Defaults returns the defaults that a tool's input schema has for what arguments
// leave out. More is set if they take too much room to return them all.
func Defaults(inputSchema any, arguments []byte) (_ []parked.Default, more bool) {
	text, err := json.Marshal(inputSchema)
	if err != nil || !bytes.Contains(text, []byte(`"default"`)) {
		return nil, false
	}
	var f finder
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&f.root) // what is no object has no defaults
	f.find(nil, f.expand(nil, f.root), []*Value{new(Arguments(arguments))})
	slices.SortStableFunc(f.found, func(a, b parked.Default) int { return len(a.Path) - len(b.Path) })
	return f.found, f.size > maxDefaultsSize
}

type schema = map[string]any

type finder struct {
	root  schema
	found []parked.Default
	size  int
}

// find takes all the values at one path together, such as a list's items. So it
// reads each of them once, and finds each default once.
func (f *finder) find(path []parked.Step, schemas []schema, values []*Value) {
	if len(path) == MaxDepth || len(schemas) == 0 {
		return
	}
	objects, members, havers, spellings := 0, map[string][]*Value{}, map[string]int{}, map[string]int{}
	var items, others []*Value
	for _, v := range values {
		if v.Kind == Object {
			objects++
		}
		has := map[string]bool{} // a name may be there twice
		for i := range v.Items {
			item := &v.Items[i]
			if v.Kind == List {
				items = append(items, item)
				continue
			}
			if members[item.Name] = append(members[item.Name], item); !has[item.Name] {
				has[item.Name] = true
				havers[item.Name]++
			}
		}
	}
	for name := range members {
		spellings[arghash.FoldName(name)]++
	}
	properties := map[string][]schema{}
	var ofItems, ofOthers []schema
	for _, s := range schemas {
		listed, _ := s["properties"].(schema)
		for name, property := range listed {
			properties[name] = f.expand(properties[name], property)
		}
		ofItems, ofOthers = f.expand(ofItems, s["items"]), f.expand(ofOthers, s["additionalProperties"])
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		below, given := append(slices.Clip(path), parked.Step{Name: name}), members[name]
		missing := parked.Default{Path: below, OtherCase: spellings[arghash.FoldName(name)] > min(len(given), 1)}
		if havers[name] < objects && !f.note(missing, properties[name]) && isInline(schemas, name) {
			given = append(given, &Value{Kind: Object}) // go-sdk makes such an object for the defaults in it
		}
		if delete(members, name); given != nil {
			f.find(below, properties[name], given)
		}
	}
	for _, given := range members {
		others = append(others, given...)
	}
	each := append(slices.Clip(path), parked.Step{Each: true})
	if items != nil {
		f.find(each, ofItems, items)
	}
	if others != nil {
		f.find(each, ofOthers, others)
	}
}

// isInline reports whether a property has properties of its own, and not by a reference.
func isInline(schemas []schema, name string) bool {
	return slices.ContainsFunc(schemas, func(s schema) bool { return lookUp(s, "properties", name, "properties") != nil })
}

// note keeps the first default among schemas, and reports whether there is one.
func (f *finder) note(found parked.Default, schemas []schema) bool {
	for _, s := range schemas {
		value, has := s["default"]
		if !has {
			continue
		}
		if f.size > maxDefaultsSize {
			return true
		}
		found.Value, _ = journal.Marshal(value) // it came from JSON
		text, _ := journal.Marshal(found)
		if f.size += len(text); f.size <= maxDefaultsSize {
			f.found = append(f.found, found)
		}
		return true
	}
	return false
}

// expand appends a schema, and those that are sure to apply with it. Of several
// alternatives, none is.
func (f *finder) expand(to []schema, value any) []schema {
	s, ok := value.(schema)
	if !ok || len(to) >= maxAlternatives {
		return to
	}
	to = append(to, s)
	if ref, _ := s["$ref"].(string); strings.HasPrefix(ref, "#") {
		to = f.expand(to, lookUp(f.root, slices.Collect(jsontext.Pointer(ref[1:]).Tokens())...))
	}
	all, _ := s["allOf"].([]any)
	for _, part := range all {
		to = f.expand(to, part)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		options, _ := s[keyword].([]any)
		if options = slices.DeleteFunc(slices.Clone(options), func(o any) bool { return lookUp(o, "type") == "null" }); len(options) == 1 {
			to = f.expand(to, options[0])
		}
	}
	return to
}

func lookUp(value any, names ...string) any {
	for _, name := range names {
		object, _ := value.(schema)
		value = object[name]
	}
	return value
}
