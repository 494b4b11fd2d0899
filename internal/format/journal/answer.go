package journal

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roundseal/roundseal/internal/jsonscan"
)

// The actions of an [Answer].
const (
	Accept  = "accept"
	Decline = "decline"
	Cancel  = "cancel"
	unknown = "unknown"
)

// An Answer is the result of an elicitation.
type Answer struct {
	Action  string          `json:"action,omitempty"`
	Content json.RawMessage `json:"content,omitempty"`
	Meta    json.RawMessage `json:"_meta,omitempty"`
}

// ParseAnswer reads an answer by its exact names. It has no action if that is
// neither a string nor null, and an unknown one if there are two.
func ParseAnswer(raw json.RawMessage) (answer Answer) {
	actions := 0
	members(raw, func(name string, value []byte) {
		switch name {
		case "action":
			actions++
			if json.Unmarshal(value, &answer.Action) == nil && !answer.Known() {
				answer.Action = unknown
			}
		case "content":
			answer.Content = value
		case "_meta":
			answer.Meta = value
		}
	})
	if actions > 1 {
		answer.Action = unknown
	}
	return answer
}

// Known reports whether the action is one of the specification's.
func (a Answer) Known() bool { return a.Action == Accept || a.Refused() }

// Refused reports whether a is a decline or a cancel. An unticked box is neither.
func (a Answer) Refused() bool { return a.Action == Decline || a.Action == Cancel }

// Empty reports whether a is an accept with nothing filled in.
func (a Answer) Empty() bool {
	filled := false
	members(a.Content, func(string, []byte) { filled = true })
	return a.Action == Accept && !filled
}

// AsConfirmation returns what a says to a confirmation: Accept for a yes, Decline,
// Cancel, or "" if it holds no yes or no.
func (a Answer) AsConfirmation() string {
	switch a.Action {
	case Decline, Cancel:
		return a.Action
	case Accept:
		var boxes string
		members(a.Content, func(name string, value []byte) {
			if name == "confirm" {
				boxes += string(value)
			}
		})
		return map[string]string{"true": Accept, "false": Decline}[boxes]
	}
	return ""
}

// members visits the members of object, if that is one.
func members(object []byte, visit func(name string, value []byte)) {
	scanner := jsonscan.Borrow()
	defer scanner.Return()
	_ = scanner.Members(object, func(name []byte, value jsontext.Value) error {
		visit(string(name), value)
		return nil
	})
}
