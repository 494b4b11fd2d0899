package gosdk

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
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
	return &protector{Setup: serve.Setup{Guard: must(roundseal.NewGuard(roundseal.Config{Logger: slog.New(slog.DiscardHandler)}))}}
}

func newRequest(version, capabilities string) *mcp.CallToolRequest {
	req := &mcp.CallToolRequest{Params: new(mcp.CallToolParamsRaw), Extra: &mcp.RequestExtra{Header: http.Header{"Accept": {"application/json"}}}}
	must(0, json.Unmarshal(fmt.Appendf(nil, `{"name":"op","arguments":{"to":"DE89"},"_meta":{%q:%q,%q:%s,%q:{"name":"app","version":"1"},"progressToken":"p"}}`,
		mcp.MetaKeyProtocolVersion, version, mcp.MetaKeyClientCapabilities, capabilities, mcp.MetaKeyClientInfo), req.Params))
	return req
}

func TestAPlainCallAllocatesSevenTimes(t *testing.T) {
	req, result := newRequest(serve.FirstModernVersion, `{"elicitation":{"form":{}},"roots":{}}`), new(mcp.CallToolResult)
	handle := newProtector().middleware(func(context.Context, string, mcp.Request) (mcp.Result, error) { return result, nil })
	if allocations := testing.AllocsPerRun(100, func() { must(handle(t.Context(), serve.CallTool, req)) }); allocations > 7 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestAHandlerCannotEditWhatIsReadAgain(t *testing.T) {
	for _, reader := range []string{"an old client's next run", "a run after a page", "Options.Principal"} {
		p, version := newProtector(), serve.FirstModernVersion
		switch reader {
		case "an old client's next run":
			version = "2025-11-25"
		case "a run after a page":
			pages := must(approve.Local(p.Guard, nil))
			t.Cleanup(func() { _ = pages.Close() })
			p.Pages = (*approval.Lot)(pages)
		case "Options.Principal":
			p.principal = func(context.Context, mcp.Request) (*roundseal.Principal, error) { return nil, nil }
		}
		req := newRequest(version, `{"roots":{}}`)
		must(p.middleware(func(_ context.Context, _ string, own mcp.Request) (mcp.Result, error) {
			clear(own.GetParams().GetMeta()[mcp.MetaKeyClientCapabilities].(map[string]any))
			clear(own.GetExtra().Header)
			return new(mcp.CallToolResult), nil
		})(t.Context(), serve.CallTool, req))
		if req.ClientCapabilities().RootsV2 == nil || len(req.Extra.Header) == 0 {
			t.Errorf("%s would see the edit", reader)
		}
	}
}

func TestTheClientIsReadAsTheSDKReadsIt(t *testing.T) {
	check := func(req *mcp.CallToolRequest) {
		t.Helper()
		want := client{name: req.ClientInfo().Name, version: req.ProtocolVersion(), declared: declared(req.ClientCapabilities()), progressToken: req.Params.GetProgressToken()}
		if got := readClient(nil, req.Params.Meta); got != want {
			t.Errorf("%+v, want %+v from %v", got, want, req.Params.Meta)
		}
	}
	for _, roots := range []string{`"Roots":{}`, `"roots":null`, `"roots":{}`} {
		for _, elicitation := range []string{`null`, `{}`, `{"form":{}}`, `{"url":{}}`, `{"URL":{}}`, `{"form":null,"url":{}}`, `{"form":{},"url":{}}`} {
			for _, sampling := range []string{`null`, `{}`, `{"tools":null}`, `{"tools":{}}`, `true`} {
				check(newRequest(serve.FirstModernVersion, fmt.Sprintf(`{%s,"elicitation":%s,"sampling":%s}`, roots, elicitation, sampling)))
			}
		}
	}
	onlyURL := &mcp.ElicitationCapabilities{URL: new(mcp.URLElicitationCapabilities)}
	for _, typed := range []any{nil, &mcp.ClientCapabilities{Elicitation: onlyURL}, map[string]any{"elicitation": onlyURL}} {
		req := newRequest(serve.FirstModernVersion, `{}`)
		req.Params.Meta[mcp.MetaKeyClientCapabilities], req.Params.Meta[mcp.MetaKeyClientInfo] = typed, &mcp.Implementation{Name: "typed"}
		check(req)
	}
}
