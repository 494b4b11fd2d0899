package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/roundseal/roundseal/internal/serve"
)

const (
	lastOldVersion = "2025-11-25"
	surveyor       = `{"name":"roundseal","version":"1"}`

	// everything is declared because some servers offer a tool only to a client that could use it.
	everything = `{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{}}`
)

// ErrEnded is the error of a [Survey] whose server ended first.
var ErrEnded = errors.New("the server ended before it had listed its tools")

// Survey returns the tools of a server of either protocol, by name, as its client. It leaves
// a read of server pending, until that ends.
func Survey(ctx context.Context, server io.ReadWriter) (map[string]serve.Tool, error) {
	session, end := context.WithCancel(context.Background())
	c := &catalog{server: newPeer(session, server, end)}
	go func() {
		defer end()
		readServer(server, c.asClient)
	}()
	tools, err := c.survey(ctx)
	if err != nil && session.Err() != nil {
		return nil, ErrEnded
	}
	return tools, err
}

// survey tries the old handshake first. A new server must refuse that, whereas an old one
// may answer server/discover with silence, or by ending.
func (c *catalog) survey(ctx context.Context) (toolList, error) {
	var meta object
	hello := object{}.with("protocolVersion", quote(lastOldVersion)).
		with("capabilities", json.RawMessage(everything)).with("clientInfo", json.RawMessage(surveyor))
	welcome, refusal := c.server.fetch(ctx, initialize, hello)
	if _, refused := errors.AsType[*failure](refusal); refused {
		meta = meta.with(metaPrefix+"protocolVersion", quote(serve.FirstModernVersion)).
			with(metaPrefix+"clientCapabilities", json.RawMessage(everything)).with(metaPrefix+"clientInfo", json.RawMessage(surveyor))
	} else if refusal != nil {
		return nil, refusal
	} else {
		_ = c.server.write(notification("notifications/initialized", nil)) // a failure ends the session
	}
	tools, _, _, err := c.fetch(ctx, meta)
	switch _, refused := errors.AsType[*failure](err); {
	case refused && refusal != nil:
		return nil, fmt.Errorf("%w, and %w", refusal, err)
	case refused && !welcome.child("capabilities").has("tools"):
		return nil, nil
	}
	return tools, err
}

// asClient takes in a line of the server's.
func (c *catalog) asClient(m *message) {
	answer := func(name string, body json.RawMessage) {
		go c.server.write(lineOf(m.get("id"), "", name, body)) //nolint:errcheck // a failure ends the session
	}
	switch {
	case m.isResponse():
		c.server.deliver(m)
	case m.method == toolsChanged:
		c.forget()
	case m.method == "" || !m.has("id"):
	case m.method == "ping":
		answer("result", json.RawMessage(`{}`))
	case m.method == serve.ListRoots:
		answer("result", json.RawMessage(`{"roots":[]}`))
	default:
		answer("error", errorOf(codeNoSuchMethod, "This client only lists tools.", nil))
	}
}
