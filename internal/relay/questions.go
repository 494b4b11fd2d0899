package relay

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/roundseal/roundseal/internal/serve"
)

// metaPrefix starts the protocol's own names in a _meta.
const metaPrefix = "io.modelcontextprotocol/"

// An introduction is what a client says of itself: an old one in its initialize, and a new
// one in each request's _meta.
type introduction struct {
	version string
	said    object
	prefix  string
}

func introduce(said object, prefix string) introduction {
	return introduction{said.text(prefix + "protocolVersion"), said, prefix}
}

// nameIn returns what the server calls itself in a result, or "".
func nameIn(result object) string {
	info := result.child("serverInfo")
	if info == nil {
		info = result.child("_meta").child(metaPrefix + "serverInfo")
	}
	return cmp.Or(info.text("title"), info.text("name"))
}

func (x *exchange) Client(context.Context) serve.Client {
	declared := x.who.said.child(metaPrefix + "clientCapabilities")
	if x.old {
		declared = x.who.said.child("capabilities")
	}
	elicitation, sampling := declared.child("elicitation"), declared.child("sampling")
	return serve.Client{
		Name: x.who.said.child(x.who.prefix + "clientInfo").text("name"),
		Old:  x.old,
		Declared: serve.OfVersion(x.who.version) | serve.Roots.If(declared.has("roots")) |
			serve.ElicitationModes(elicitation.has("form"), elicitation.has("url")).If(declared.has("elicitation")) |
			serve.Sampling.If(declared.has("sampling")) | serve.SamplingTools.If(sampling.has("tools")),
	}
}

func (x *exchange) Progress(_ context.Context, progress float64, message string) {
	if token := x.meta.get("progressToken"); token != nil {
		params := object{}.with("progressToken", token).with("progress", strconv.AppendFloat(nil, progress, 'g', -1, 64)).with("message", quote(message))
		_ = x.client.write(notification("notifications/progress", params))
	}
}

func (*exchange) Question(e serve.Elicitation) question {
	params := object{}.with("mode", quote("form")).with("message", quote(e.Message)).with("requestedSchema", e.Schema)
	if e.URL != "" {
		params = object{}.with("mode", quote("url")).with("message", quote(e.Message)).with("url", quote(e.URL))
	}
	return object{}.with("method", quote(serve.Elicit)).with("params", params.encode()).encode()
}

func (*exchange) Inspect(q question) (needs serve.Capabilities, none serve.Elicitation) {
	request := objectOf(q)
	switch params := request.child("params"); request.text("method") {
	case serve.Elicit:
		if params != nil {
			return serve.InspectElicitation(params.text("mode"), params.text("message"), params.text("url"), params.get("requestedSchema"))
		}
	case serve.CreateMessage:
		needs = serve.Sampling | serve.SamplingTools.If(len(params.list("tools")) > 0 || params.has("toolChoice"))
	case serve.ListRoots:
		needs = serve.Roots
	}
	return needs, none
}

func (*exchange) Identify(q question, elicitationID string) question {
	request := objectOf(q)
	params := request.child("params")
	if params.text("url") == "" || params.text("elicitationId") != "" {
		return q
	}
	return request.with("params", params.with("elicitationId", quote(elicitationID)).encode()).encode()
}

func (x *exchange) Send(ctx context.Context, q question) (any, error) {
	request := objectOf(q)
	got, err := x.client.ask(ctx, request.text("method"), request.get("params"), x.yield)
	if err != nil {
		return nil, err
	}
	x.clientHolds = append(x.clientHolds, got.release)
	if got.has("error") {
		return nil, errors.New(got.child("error").text("message"))
	}
	return got.get("result"), nil
}
