package gosdk

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/internal/serve"
)

// A client is what a request says of its sender, read before a handler can edit its _meta.
type client struct {
	name, version string
	old           bool
	declared      serve.Capabilities
	progressToken any
}

// readClient looks into a new client's _meta itself, since every call pays for this and
// the SDK would encode and decode it. Anything else it leaves to the SDK.
func readClient(session *mcp.ServerSession, meta mcp.Meta) (c client) {
	sdk := func() *mcp.CallToolRequest { // it has no one type for the three
		return &mcp.CallToolRequest{Session: session, Params: &mcp.CallToolParamsRaw{Meta: meta}}
	}
	c.progressToken = meta["progressToken"]

	// Only the request's own version makes it new: an old session may have asked for a
	// new one and been given less.
	c.version, _ = meta[mcp.MetaKeyProtocolVersion].(string)
	if c.old = c.version < serve.FirstModernVersion; c.old {
		c.version = sdk().ProtocolVersion()
	}
	if info, ok := meta[mcp.MetaKeyClientInfo].(map[string]any); ok && !c.old {
		c.name, _ = info["name"].(string)
	} else if info := sdk().ClientInfo(); info != nil {
		c.name = info.Name
	}
	var ok bool
	if c.declared, ok = declaredInJSON(meta[mcp.MetaKeyClientCapabilities]); !ok || c.old {
		c.declared = declared(sdk().ClientCapabilities())
	}
	return c
}

func declared(c *mcp.ClientCapabilities) serve.Capabilities {
	if c == nil {
		return 0
	}
	has := serve.Roots.If(c.RootsV2 != nil)
	if e := c.Elicitation; e != nil {
		has |= serve.ElicitationModes(e.Form != nil, e.URL != nil)
	}
	if s := c.Sampling; s != nil {
		has |= serve.Sampling | serve.SamplingTools.If(s.Tools != nil)
	}
	return has
}

// declaredInJSON is declared for decoded JSON, whose shape the SDK has checked. It
// returns false for anything else, such as the SDK's own types from a middleware.
func declaredInJSON(value any) (_ serve.Capabilities, ok bool) {
	c, ok := value.(map[string]any)
	object := func(name string) map[string]any {
		value := c[name]
		member, isObject := value.(map[string]any)
		ok = ok && (isObject || value == nil)
		return member
	}
	has := serve.Roots.If(object("roots") != nil)
	if e := object("elicitation"); e != nil {
		has |= serve.ElicitationModes(e["form"] != nil, e["url"] != nil)
	}
	if s := object("sampling"); s != nil {
		has |= serve.Sampling | serve.SamplingTools.If(s["tools"] != nil)
	}
	return has, ok
}

func (x *exchange) Client(context.Context) serve.Client {
	session, overHTTP := x.session(), x.request.GetExtra() != nil
	return serve.Client{
		Name: x.client.name, Old: x.client.old, Declared: x.client.declared | serve.OfVersion(x.client.version),
		OverHTTP: overHTTP, Unreachable: session == nil || overHTTP && session.ID() == "",
	}
}
