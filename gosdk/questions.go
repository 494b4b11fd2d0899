package gosdk

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/internal/serve"
)

func (*exchange) Waiting(context.Context) {}

func (x *exchange) Progress(ctx context.Context, progress float64, message string) {
	if token := x.client.progressToken; token != nil && x.session() != nil {
		_ = x.session().NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: progress, Message: message}) // the call does not depend on it
	}
}

func (x *exchange) session() *mcp.ServerSession {
	session, _ := x.request.GetSession().(*mcp.ServerSession)
	return session
}

func (*exchange) Question(e serve.Elicitation) mcp.InputRequest {
	if e.URL != "" {
		return &mcp.ElicitParams{Mode: "url", Message: e.Message, URL: e.URL}
	}
	return &mcp.ElicitParams{Mode: "form", Message: e.Message, RequestedSchema: e.Schema}
}

func (*exchange) Inspect(q mcp.InputRequest) (needs serve.Capabilities, none serve.Elicitation) {
	switch p := q.(type) {
	case *mcp.ElicitParams:
		if p != nil {
			return serve.InspectElicitation(p.Mode, p.Message, p.URL, p.RequestedSchema)
		}
	case *mcp.CreateMessageParams:
		needs = serve.Sampling
	case *mcp.CreateMessageWithToolsParams:
		needs = serve.Sampling | serve.SamplingTools.If(p != nil && (len(p.Tools) > 0 || p.ToolChoice != nil))
	case *mcp.ListRootsParams:
		needs = serve.Roots
	}
	return needs, none
}

func (*exchange) Identify(q mcp.InputRequest, elicitationID string) mcp.InputRequest {
	params, _ := q.(*mcp.ElicitParams)
	if params == nil || params.URL == "" || params.ElicitationID != "" {
		return q
	}
	own := *params
	own.ElicitationID = elicitationID
	return &own
}

func (x *exchange) Send(ctx context.Context, q mcp.InputRequest) (any, error) {
	switch p := q.(type) {
	case *mcp.ElicitParams:
		raw := new(mcp.ElicitResult)
		checked, err := x.session().Elicit(context.WithValue(ctx, rawAnswerKey{}, raw), p)
		if err == nil && checked.Content == nil {
			checked.Content, checked.Meta = raw.Content, raw.Meta
		}
		return checked, err
	case *mcp.CreateMessageParams:
		return x.session().CreateMessage(ctx, p)
	case *mcp.CreateMessageWithToolsParams:
		return x.session().CreateMessageWithTools(ctx, p)
	case *mcp.ListRootsParams:
		return x.session().ListRoots(ctx, p)
	}
	return nil, fmt.Errorf("unknown input request %T", q)
}
