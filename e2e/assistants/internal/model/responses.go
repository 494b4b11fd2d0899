package model

import "net/http"

// A responsesRequest is one of OpenAI's Responses API.
type responsesRequest struct {
	Stream bool
	Tools  []struct {
		Name  string
		Tools []struct{ Name string } // of a namespace
	}
	Input []struct {
		Type, Role      string
		Content, Output text
	}
}

func (r *responsesRequest) conversation() (c conversation) {
	for _, outer := range r.Tools {
		c.tools = append(c.tools, tool{name: outer.Name})
		for _, inner := range outer.Tools {
			c.tools = append(c.tools, tool{namespace: outer.Name, name: inner.Name})
		}
	}
	for _, item := range r.Input {
		switch {
		case item.Type == "function_call" || item.Role == "assistant":
			c.modelSpoke()
		case item.Type == "function_call_output":
			c.results = append(c.results, string(item.Output))
		case item.Role == "user":
			c.said = append(c.said, string(item.Content))
		}
	}
	return c
}

func (r *responsesRequest) reply(w http.ResponseWriter, m move) {
	item := object{"type": "message", "id": m.id, "role": "assistant", "status": "completed",
		"content": []object{{"type": "output_text", "text": m.text, "annotations": []object{}}}}
	if m.tool != nil {
		item = object{"type": "function_call", "id": m.id, "call_id": m.id, "status": "completed",
			"name": m.tool.name, "arguments": encode(m.arguments)}
		if m.tool.namespace != "" {
			item["namespace"] = m.tool.namespace
		}
	}
	response := object{"id": m.id, "object": "response", "status": "completed", "output": []object{item},
		"usage": object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
	if !r.Stream {
		writeJSON(w, response)
		return
	}
	writeEvents(w,
		object{"type": "response.created", "response": object{"id": m.id}},
		object{"type": "response.output_item.done", "output_index": 0, "item": item},
		object{"type": "response.completed", "response": response})
}
