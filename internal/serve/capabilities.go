package serve

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roundseal/roundseal/internal/form"
	"github.com/roundseal/roundseal/internal/jsonscan"
)

// The methods of input requests.
const (
	Elicit        = "elicitation/create"
	CreateMessage = "sampling/createMessage"
	ListRoots     = "roots/list"
)

// Capabilities is a set of things that a client can be asked.
type Capabilities uint8

// The members of [Capabilities].
const (
	Form Capabilities = 1 << iota
	URL
	Sampling
	SamplingTools
	Roots
	MultipleChoice // a form field that came with 2025-11-25; no client declares it
)

// If returns c if has is true, and no capability otherwise.
func (c Capabilities) If(has bool) Capabilities {
	if has {
		return c
	}
	return 0
}

// ElicitationModes returns what a client that declared elicitation can do.
// Naming no mode means forms.
func ElicitationModes(form, url bool) Capabilities {
	return Form.If(form || !url) | URL.If(url)
}

// OfVersion returns what comes with a protocol version.
func OfVersion(version string) Capabilities { return MultipleChoice.If(version >= "2025-11-25") }

// InspectElicitation is for [Exchange.Inspect].
func InspectElicitation(mode, message, url string, schema any) (Capabilities, Elicitation) {
	if mode == "url" || mode == "" && url != "" {
		return URL, Elicitation{Message: message, URL: url}
	}
	e := Elicitation{Message: message}
	if e.Schema, _ = schema.(json.RawMessage); e.Schema == nil && schema != nil {
		e.Schema, _ = json.Marshal(schema) // the SDK will fail on it too
	}
	return Form, e
}

// needs returns all that it takes to show e, given what Inspect said of it.
func (c Client) needs(inspected Capabilities, e Elicitation) Capabilities {
	if inspected != Form || c.Declared&MultipleChoice != 0 {
		return inspected
	}
	_, hasMultipleChoice := form.Outline(e.Schema)
	return Form | MultipleChoice.If(hasMultipleChoice)
}

// method returns the method of an input request that needs c.
func (c Capabilities) method() string {
	switch {
	case c&(Form|URL) != 0:
		return Elicit
	case c&Sampling != 0:
		return CreateMessage
	}
	return ListRoots
}

// wire returns c in the shape of the specification's ClientCapabilities.
func (c Capabilities) wire() map[string]map[string]struct{} {
	groups := map[string]map[string]struct{}{}
	for _, part := range []struct {
		capability    Capabilities
		group, member string
	}{
		{Form, "elicitation", "form"},
		{URL, "elicitation", "url"},
		{Sampling, "sampling", ""},
		{SamplingTools, "sampling", "tools"},
		{Roots, "roots", ""},
	} {
		if c&part.capability == 0 {
			continue
		}
		if groups[part.group] == nil {
			groups[part.group] = map[string]struct{}{}
		}
		if part.member != "" {
			groups[part.group][part.member] = struct{}{}
		}
	}
	return groups
}

// MethodOf returns the method that an answer's shape belongs to, or "". The
// wire does not name it.
func MethodOf(answer json.RawMessage) string {
	scanner := jsonscan.Borrow()
	defer scanner.Return()
	var roots, action, role bool
	err := scanner.Members(answer, func(name []byte, _ jsontext.Value) error {
		roots, action, role = roots || string(name) == "roots", action || string(name) == "action", role || string(name) == "role"
		return nil
	})
	switch {
	case err != nil:
	case roots:
		return ListRoots
	case action:
		return Elicit
	case role:
		return CreateMessage
	}
	return ""
}
