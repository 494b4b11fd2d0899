package model

import (
	"encoding/json"
	"net/http"
)

// A messagesRequest is one of Anthropic's Messages API. Replies are streamed.
type messagesRequest struct {
	Model    string
	Tools    []struct{ Name string }
	Messages []struct {
		Role    string
		Content blocks
	}
}

type block struct {
	Type          string
	Text, Content text
}

// blocks are sent as a list, or as a string for one of text.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	var only string
	if json.Unmarshal(data, &only) != nil {
		return json.Unmarshal(data, (*[]block)(b))
	}
	*b = blocks{{Type: "text", Text: text(only)}}
	return nil
}

func (r *messagesRequest) conversation() (c conversation) {
	for _, offered := range r.Tools {
		c.tools = append(c.tools, tool{name: offered.Name})
	}
	for _, message := range r.Messages {
		for _, block := range message.Content {
			switch {
			case message.Role == "assistant":
				c.modelSpoke()
			case block.Type == "tool_result":
				c.results = append(c.results, string(block.Content))
			default:
				c.said = append(c.said, string(block.Text))
			}
		}
	}
	return c
}

func (r *messagesRequest) reply(w http.ResponseWriter, m move) {
	start, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": m.text}, "end_turn"
	if m.tool != nil {
		start = object{"type": "tool_use", "id": m.id, "name": m.tool.name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(m.arguments)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	writeEvents(w,
		object{"type": "message_start", "message": object{"type": "message", "id": m.id, "role": "assistant",
			"model": r.Model, "content": []object{}, "usage": usage}},
		object{"type": "content_block_start", "index": 0, "content_block": start},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})
}
