package describe

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestDefaultsAreThoseOfWhatWasLeftOut(t *testing.T) {
	const rm = `{"properties":{"path":{},"recursive":{"default":true}}}`
	const inner = `{"properties":{"force":{"default":false}}}`
	for _, c := range []struct{ schema, arguments, want string }{
		{rm, `{"path":"/"}`, "/recursive=true"},
		{rm, ``, "/recursive=true"},
		{rm, `{"recursive":false}`, ""},
		{rm, `{"recursive":null}`, ""},
		{rm, `{"Recursive":false}`, "/recursive=true!"},
		{rm, `[1]`, ""},
		{`{"properties":{"n":{"default":12345678901234567890},"o":{"default":null}}}`, `{}`, "/n=12345678901234567890 /o=null"},
		{`{"properties":{"default":{"type":"string"}}}`, `{}`, ""},
		{`{"properties":{"a":` + inner + `,"z":{"default":1}}}`, `{"a":{}}`, "/z=1 /a/force=false"},
		{`{"properties":{"a":` + inner + `}}`, `{}`, "/a/force=false"},
		{`{"properties":{"a":{"items":` + inner + `}}}`, `{"a":[{"force":true},{},{}]}`, "/a/*/force=false"},
		{`{"properties":{"a":{"items":` + inner + `}}}`, `{"a":[{"force":true,"force":true},{}]}`, "/a/*/force=false"},
		{`{"properties":{"a":{"items":` + inner + `}}}`, `{"a":[{"force":true}]}`, ""},
		{`{"properties":{"a":{"additionalProperties":` + inner + `}}}`, `{"a":{"x":{},"y":{}}}`, "/a/*/force=false"},
		{`{"$defs":{"a/b":` + inner + `},"properties":{"a":{"anyOf":[{"$ref":"#/$defs/a~1b"},{"type":"null"}]}}}`, `{"a":{}}`, "/a/force=false"},
		{`{"$defs":{"o":` + inner + `},"properties":{"a":{"$ref":"#/$defs/o"}}}`, `{}`, ""},
		{`{"allOf":[` + rm + `,` + inner + `]}`, `{}`, "/force=false /recursive=true"},
		{`{"oneOf":[` + rm + `,` + inner + `]}`, `{}`, ""},
		{`{"$ref":"#","properties":{"a":{"$ref":"#"},"b":{"default":1}}}`, `{"a":{"b":2}}`, "/b=1"},
		{`true`, `{}`, ""},
	} {
		found, more := Defaults(json.RawMessage(c.schema), []byte(c.arguments))
		var got []string
		for _, one := range found {
			path := ""
			for _, step := range one.Path {
				path += "/" + step.Name + map[bool]string{true: "*"}[step.Each]
			}
			got = append(got, path+"="+string(one.Value)+map[bool]string{true: "!"}[one.OtherCase])
		}
		if strings.Join(got, " ") != c.want || more {
			t.Errorf("%+v: got %q, %t", c, got, more)
		}
	}
}

func TestTooManyDefaultsAreSaidToBeSo(t *testing.T) {
	properties := map[string]any{}
	for i := range 5000 {
		properties[fmt.Sprint("p", i)] = map[string]any{"default": i}
	}
	if found, more := Defaults(map[string]any{"properties": properties}, nil); !more || len(found) < 1000 || len(found) > 2000 {
		t.Errorf("%d defaults, and more is %t", len(found), more)
	}
}
