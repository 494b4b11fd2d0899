package kept

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A Reply is what gosdk and mcpgo keep: the result or the error of a JSON-RPC
// response, as on the wire, so that a replica on either SDK can repeat it.
type Reply struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *Error          `json:"error,omitempty"`
}

// An Error is a JSON-RPC error.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Text returns what the reply says to a model: its texts, or else its structured
// content, or its error's message.
func (r Reply) Text() string {
	if r.Error != nil {
		return r.Error.Message
	}
	type part struct{ Text string }
	var result struct {
		Content, Contents []part
		Messages          []struct{ Content part }
		StructuredContent json.RawMessage
	}
	_ = json.Unmarshal(r.Result, &result) // what does not fit is left out
	parts := slices.Concat(result.Content, result.Contents)
	for _, message := range result.Messages {
		parts = append(parts, message.Content)
	}
	var texts []string
	for _, p := range parts {
		if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return cmp.Or(strings.Join(texts, "\n"), string(result.StructuredContent))
}
