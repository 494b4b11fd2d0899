package mcpgo

import (
	"cmp"
	"context"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/roundseal/roundseal/internal/serve"
)

// stdioWorkers is the default size of the pool that runs tools on stdio. The SDK
// does not tell what it was set to.
const stdioWorkers = 5

func (x *exchange[R]) Client(ctx context.Context) serve.Client {
	client := serve.Client{InTask: x.inTask, Detached: x.detached, OverHTTP: x.overHTTP}
	if session := server.ClientSessionFromContext(ctx); session != nil && session.SessionID() == "stdio" && x.method == serve.CallTool && !x.detached {
		client.Workers = stdioWorkers
	}
	if server.IsModernRequest(ctx) {
		request := server.RequestProtocolInfoFromContext(ctx)
		if client.Declared = serve.MultipleChoice | declared(request.ClientCapabilities); request.ClientInfo != nil {
			client.Name = request.ClientInfo.Name
		}
		return client
	}
	client.Old, client.Unreachable = true, true
	// Over stateless HTTP the session is made for this one request. It has seen no
	// handshake, and the answer to a question would never find it.
	if session, ok := server.ClientSessionFromContext(ctx).(interface {
		server.SessionWithClientInfo
		server.SessionWithProtocolVersion
	}); ok && session.SessionID() != "" && session.ProtocolVersion() != "" {
		client.Name = session.GetClientInfo().Name
		if _, elicits := session.(server.SessionWithElicitation); elicits {
			client.Unreachable, client.Declared = false, serve.OfVersion(session.ProtocolVersion())|declared(new(session.GetClientCapabilities()))
		}
	}
	return client
}

func (*exchange[R]) Waiting(context.Context) {}

func (x *exchange[R]) Progress(ctx context.Context, progress float64, message string) {
	if x.progressToken != nil && !x.detached {
		_ = x.server.SendNotificationToClient(ctx, "notifications/progress", // the call does not depend on it
			map[string]any{"progressToken": x.progressToken, "progress": progress, "message": message})
	}
}

func progressToken(meta *mcp.Meta) mcp.ProgressToken {
	if meta == nil {
		return nil
	}
	return meta.ProgressToken
}

func declared(c *mcp.ClientCapabilities) serve.Capabilities {
	if c == nil {
		return 0
	}
	has := serve.Roots.If(c.Roots != nil)
	if e := c.Elicitation; e != nil {
		has |= serve.ElicitationModes(e.Form != nil, e.URL != nil)
	}
	if s := c.Sampling; s != nil {
		has |= serve.Sampling | serve.SamplingTools.If(s.Tools != nil)
	}
	return has
}

func (*exchange[R]) Question(e serve.Elicitation) mcp.InputRequest {
	params := mcp.ElicitationParams{Mode: mcp.ElicitationModeURL, Message: e.Message, URL: e.URL}
	if e.URL == "" {
		params.Mode, params.RequestedSchema = mcp.ElicitationModeForm, e.Schema
	}
	return mcp.NewElicitationInputRequest(params)
}

func (*exchange[R]) Inspect(q mcp.InputRequest) (needs serve.Capabilities, none serve.Elicitation) {
	switch e := q.Elicitation; {
	case q.Method == mcp.MethodElicitationCreate && e != nil:
		return serve.InspectElicitation(e.Mode, e.Message, e.URL, e.RequestedSchema)
	case q.Method == mcp.MethodSamplingCreateMessage && q.Sampling != nil:
		needs = serve.Sampling | serve.SamplingTools.If(len(q.Sampling.Tools) > 0 || q.Sampling.ToolChoice != nil)
	case q.Method == mcp.MethodListRoots:
		needs = serve.Roots
	}
	return needs, none
}

func (*exchange[R]) Identify(q mcp.InputRequest, elicitationID string) mcp.InputRequest {
	if q.Elicitation != nil && q.Elicitation.URL != "" {
		params := *q.Elicitation
		params.Mode, params.ElicitationID = cmp.Or(params.Mode, mcp.ElicitationModeURL), cmp.Or(params.ElicitationID, elicitationID)
		q.Elicitation = &params
	}
	return q
}

// Send relies on Inspect having accepted q.
func (x *exchange[R]) Send(ctx context.Context, q mcp.InputRequest) (any, error) {
	request := mcp.Request{Method: string(q.Method)}
	switch q.Method {
	case mcp.MethodElicitationCreate:
		return x.server.RequestElicitation(ctx, mcp.ElicitationRequest{Request: request, Params: *q.Elicitation})
	case mcp.MethodSamplingCreateMessage:
		return x.server.RequestSampling(ctx, mcp.CreateMessageRequest{Request: request, CreateMessageParams: *q.Sampling})
	default:
		return x.server.RequestRoots(ctx, mcp.ListRootsRequest{Request: request})
	}
}
