package relay

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/roundseal/roundseal/internal/serve"
)

// The codes of JSON-RPC errors.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeNoSuchMethod   = -32601
	codeInternal       = -32603
)

// The methods that the relay reads, beside those that can pause.
const (
	initialize   = "initialize"
	listTools    = "tools/list"
	toolsChanged = "notifications/tools/list_changed"
	canceled     = "notifications/cancelled"
)

// targets has, for each method that can pause, the member of its params that says what is called.
var targets = map[string]string{serve.CallTool: "name", serve.GetPrompt: "name", serve.ReadResource: "uri"}

// A message is a line, and what could be read of it.
type message struct {
	object
	line   []byte
	method string
	key    key
	err    error // if it is not one JSON object
}

// parseMessage opens the member named body.
func parseMessage(line []byte, body string) *message {
	m := &message{line: line}
	m.object, m.err = parseObject(line, body)
	m.method, m.key = m.text("method"), keyOf(m.get("id"))
	return m
}

// isResponse also holds for one that breaks off, as at the NaN that Python can write.
func (m *message) isResponse() bool {
	_, hasResult := m.find("result")
	_, hasError := m.find("error")
	return !m.has("method") && (hasResult || hasError)
}

// under returns the line with another id.
func (m *message) under(id json.RawMessage) []byte {
	if keyOf(id) == m.key {
		return m.line
	}
	old, _ := m.find("id")
	return slices.Concat(m.line[:old.end-len(old.value)], id, m.line[old.end:])
}

// A key is the same for all the ways in which a peer may write an id back: with other
// escapes, or as the nearest float. It is empty for what is neither a string nor an integer.
type key string

func keyOf(id json.RawMessage) key {
	if isString(id) {
		return key(`"` + unquote(id))
	}
	if len(id) == 0 {
		return ""
	}
	number, err := strconv.ParseFloat(string(id), 64)
	if err != nil || number != math.Trunc(number) {
		return ""
	}
	return key(strconv.FormatFloat(number+0, 'g', -1, 64)) // the sum makes 0 of -0
}

// lineOf returns a message with these members, but for those that are nil.
func lineOf(id json.RawMessage, method, name string, body json.RawMessage) []byte {
	envelope := object{}.with("jsonrpc", quote("2.0")).with("id", id).with("method", quoteIfAny(method)).with(name, body)
	return append(envelope.encode(), '\n')
}

func notification(method string, params object) []byte {
	return lineOf(nil, method, "params", params.encode())
}

func errorOf(code int, message string, data json.RawMessage) json.RawMessage {
	return object{}.with("code", strconv.AppendInt(nil, int64(code), 10)).with("message", quote(message)).with("data", data).encode()
}
