package model

import (
	"fmt"
	"net/http"
)

// A chatRequest is one of OpenAI's Chat Completions API.
type chatRequest struct {
	Model    string
	Stream   bool
	Tools    []struct{ Function struct{ Name string } }
	Messages []struct {
		Role    string
		Content text
	}
}

func (r *chatRequest) conversation() (c conversation) {
	for _, offered := range r.Tools {
		c.tools = append(c.tools, tool{name: offered.Function.Name})
	}
	for _, message := range r.Messages {
		switch message.Role {
		case "assistant":
			c.modelSpoke()
		case "tool":
			c.results = append(c.results, string(message.Content))
		case "user":
			c.said = append(c.said, string(message.Content))
		}
	}
	return c
}

func (r *chatRequest) reply(w http.ResponseWriter, m move) {
	message, finish := object{"role": "assistant", "content": m.text}, "stop"
	if m.tool != nil {
		function := object{"name": m.tool.name, "arguments": encode(m.arguments)}
		message["tool_calls"], finish = []object{{"index": 0, "id": m.id, "type": "function", "function": function}}, "tool_calls"
	}
	choice := object{"index": 0, "finish_reason": finish}
	completion := object{"id": m.id, "model": r.Model, "choices": []object{choice},
		"usage": object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}
	if !r.Stream {
		completion["object"], choice["message"] = "chat.completion", message
		writeJSON(w, completion)
		return
	}
	completion["object"], choice["delta"] = "chat.completion.chunk", message
	writeEvents(w, completion)
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}
