package mcpgo

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/ask"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/serve"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newProtector() *protector {
	guard := must(roundseal.NewGuard(roundseal.Config{Logger: slog.New(slog.DiscardHandler)}))
	return &protector{Setup: serve.Setup{Guard: guard}, server: server.NewMCPServer("test", "1")}
}

func newRequest() mcp.CallToolRequest {
	req := mcp.CallToolRequest{Header: http.Header{"Accept": {"application/json"}}}
	must(0, json.Unmarshal([]byte(`{"name":"op","arguments":{"to":{"iban":"DE89"}},"_meta":{"trace":"7"}}`), &req.Params))
	return req
}

func fromNewClient(ctx context.Context) context.Context {
	return server.WithRequestProtocolInfo(ctx, &server.RequestProtocolInfo{
		Modern: true, ProtocolVersion: serve.FirstModernVersion,
		ClientCapabilities: &mcp.ClientCapabilities{Elicitation: new(mcp.ElicitationCapability)},
	})
}

func TestAPlainCallAllocatesEightTimes(t *testing.T) {
	ctx, req, result := fromNewClient(t.Context()), newRequest(), new(mcp.CallToolResult)
	handle := newProtector().tool(func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) { return result, nil })
	if allocations := testing.AllocsPerRun(100, func() { must(handle(ctx, req)) }); allocations > 8 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestAHandlerCannotEditWhatAnotherRunGets(t *testing.T) {
	withPages := newProtector()
	pages := must(approve.Local(withPages.Guard, nil))
	t.Cleanup(func() { _ = pages.Close() })
	withPages.Pages = (*approval.Lot)(pages)
	for p, ctx := range map[*protector]context.Context{newProtector(): t.Context(), withPages: fromNewClient(t.Context())} {
		req := newRequest()
		must(p.tool(func(_ context.Context, own mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			clear(own.GetArguments()["to"].(map[string]any))
			clear(own.Params.Meta.AdditionalFields)
			clear(own.Header)
			return new(mcp.CallToolResult), nil
		})(ctx, req))
		if len(req.GetArguments()["to"].(map[string]any)) == 0 || len(req.Params.Meta.AdditionalFields) == 0 || len(req.Header) == 0 {
			t.Errorf("pages %t: another run would get %+v", p.Pages != nil, req)
		}
	}
}

func TestAPauseIsSealedWithTheArgumentsThatCame(t *testing.T) {
	handle := newProtector().tool(func(ctx context.Context, own mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		clear(own.GetArguments())
		clear(own.Params.RawArguments)
		return new(mcp.CallToolResult), ask.Confirm(ctx, "confirm", "Sure?")
	})
	for _, raw := range []bool{true, false} { // a client in the same process sends none
		call := func(token string) (*mcp.CallToolResult, error) {
			req := newRequest()
			if req.Params.RequestState = token; !raw && token == "" {
				req.Params.RawArguments = nil
			}
			return handle(fromNewClient(t.Context()), req)
		}
		token := must(call("")).RequestState
		if again, err := call(token); token == "" || err != nil || again.IsError {
			t.Errorf("raw %t: %+v, %v", raw, again, err)
		}
	}
}
