package e2e

import (
	"context"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/roundseal/roundseal/ask"
)

// everything has a field for each schema that elicitation allows.
type everything struct {
	Email  string   `json:"email" jsonschema:"Where to write"`
	Site   string   `json:"site,omitempty"`
	Day    string   `json:"day"`
	Seats  int      `json:"seats"`
	Share  float64  `json:"share,omitempty"`
	Agree  bool     `json:"agree"`
	Size   string   `json:"size"`
	Speed  string   `json:"speed"`
	Colors []string `json:"colors"`
	Extras []string `json:"extras,omitempty"`
}

const everythingAnswer = `{"email":"ada@example.com","day":"2026-12-25","seats":3,"agree":true,"size":"m","speed":"fast","colors":["red","blue"]}`

func askEverything(ctx context.Context, _ input) (output, error) {
	titled := func(value, title string) []*jsonschema.Schema {
		return []*jsonschema.Schema{{Const: new(any(value)), Title: title}}
	}
	got, err := ask.Form[everything](ctx, "everything", "Everything",
		ask.Choices("size", "s", "m"), ask.Choices("colors", "red", "green", "blue"),
		ask.Schema(func(s *jsonschema.Schema) {
			p := s.Properties
			p["email"].Title, p["email"].Format, p["email"].MinLength, p["email"].MaxLength = "Email", "email", new(3), new(80)
			p["site"].Format, p["day"].Format = "uri", "date"
			p["seats"].Minimum, p["seats"].Maximum = new(1.0), new(9.0)
			p["share"].Default, p["agree"].Default = []byte("0.5"), []byte("false")
			p["speed"].OneOf = titled("fast", "Fast")
			p["colors"].MinItems, p["colors"].MaxItems = new(1), new(2)
			p["extras"].Items, p["extras"].Default = &jsonschema.Schema{AnyOf: titled("x", "Extra")}, []byte(`["x"]`)
		}))
	return output{Text: fmt.Sprint(got)}, err
}
