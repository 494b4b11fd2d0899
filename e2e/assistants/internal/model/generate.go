package model

import (
	"encoding/json"
	"net/http"
)

// A generateRequest is one of Google's generateContent API. Replies are streamed.
type generateRequest struct {
	Tools []struct {
		FunctionDeclarations []struct{ Name string }
	}
	Contents []struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionResponse *struct{ Response json.RawMessage }
		}
	}
}

func (r *generateRequest) conversation() (c conversation) {
	for _, group := range r.Tools {
		for _, offered := range group.FunctionDeclarations {
			c.tools = append(c.tools, tool{name: offered.Name})
		}
	}
	for _, content := range r.Contents {
		for _, part := range content.Parts {
			switch {
			case content.Role == "model":
				c.modelSpoke()
			case part.FunctionResponse != nil:
				c.results = append(c.results, string(part.FunctionResponse.Response))
			default:
				c.said = append(c.said, part.Text)
			}
		}
	}
	return c
}

func (r *generateRequest) reply(w http.ResponseWriter, m move) {
	part := object{"text": m.text}
	if m.tool != nil {
		part = object{"functionCall": object{"name": m.tool.name, "args": m.arguments}}
	}
	writeEvents(w, object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	})
}
