package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	mark3 "github.com/mark3labs/mcp-go/mcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/gate"
)

// This file has what a person is shown of a call.

// addRemove adds a tool whose schema has a default.
func addRemove(server fixture.Server, name, description string, handler func(context.Context) error) {
	const schema = `{"type":"object","properties":{"path":{"type":"string"},"recursive":{"type":"boolean","default":true}}}`
	switch s := server.(type) {
	case fixture.GoSDK:
		s.AddTool(&mcp.Tool{Name: name, Title: "Remove", Description: description, InputSchema: json.RawMessage(schema)},
			func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return new(mcp.CallToolResult), handler(ctx)
			})
	case fixture.MCPGo:
		handle := func(ctx context.Context, _ mark3.CallToolRequest) (*mark3.CallToolResult, error) {
			return new(mark3.CallToolResult), handler(ctx)
		}
		s.AddTool(mark3.NewTool(name, mark3.WithTitleAnnotation("Remove"), mark3.WithDescription(description), mark3.WithBoolean("recursive", mark3.DefaultBool(true))), handle)
		s.AddTool(mark3.NewToolWithRawSchema(name+"_raw", description, json.RawMessage(schema)), handle)
	case fixture.Relay:
		s.AddTool(map[string]any{"name": name, "title": "Remove", "description": description, "inputSchema": json.RawMessage(schema)},
			func(context.Context, input) (any, error) { // which cannot use package ask
				return map[string]any{"inputRequests": questions{"confirm": fixture.Form("Sure?", "confirm", "boolean")}}, nil
			})
	}
}

func TestAPageShowsTheToolsDescriptionAndDefaults(t *testing.T) {
	for _, rule := range []gate.Rule{gate.Destructive, nil} {
		onEach(t, withRelay(kinds[:1]), func(r *rig) {
			r.options.Gate, r.first.Capabilities = rule, `{}`
			s := r.newSite(approve.Options{})
			addRemove(s.replica(fleet(), nil), "rm", "It cannot be undone.", requireOnAPage)
			for _, r.first.Target = range map[string][]string{"gosdk": {"rm"}, "mcpgo": {"rm", "rm_raw"}, relay: {"rm"}}[r.sdk] {
				r.first.Arguments = `{"path":"/srv"}`
				r.lacks(s.shows(s.link(r.first), "It cannot be undone.", "gives these defaults", ">recursive<", "<dd>true"), "- path")
				r.first.Arguments = `{"path":"/srv","recursive":false}`
				r.lacks(s.shows(s.link(r.first), "<dd>false"), "gives these defaults")
			}
		})
	}
}

func TestAClientIsSentTheTreeAndTheAuditLogTheMessage(t *testing.T) {
	const arguments = `{"content":"a\n  b","path":"x"}`
	inEachEra(t, withRelay(kinds[:1]), func(r *rig) {
		r.options.Gate, r.first.Arguments = gate.Destructive, arguments
		p := r.talk(r.audited(), new(action).after(nothing))
		p.gets("done 1", yes)
		const want = "Run op with these 2 arguments?\n- path: \"x\"\n- content: (2 lines)\n  - \"a\"\n  - `\"  b\"`"
		if p.asked[0].Message != want || r.seen.decisions[0].Message != (gate.Call{Tool: "op", Arguments: []byte(arguments)}).Describe() {
			r.Errorf("the client got %q, and the audit log %q", p.asked[0].Message, r.seen.decisions[0].Message)
		}
	})
}

func TestATreeThatAClientHasNoRoomForIsSentFlat(t *testing.T) {
	onEach(t, withRelay(kinds[:1]), func(r *rig) {
		r.options.Gate = gate.Destructive
		r.serve(fleet(), new(action).after(nothing))
		for client, arguments := range map[string]string{
			"other":    fmt.Sprintf(`{"ids":[%s1]}`, strings.Repeat("1,", 4000)),
			claudeCode: `{"s":"a\nb\nc\nd"}`,
		} {
			r.first.Client, r.first.Arguments = client, arguments
			asked := r.asks(r.first, "gate.Destructive").Result.InputRequests["gate.Destructive"]
			if got := fixture.Convert[struct{ Params struct{ Message string } }](asked).Params.Message; got != (gate.Call{Tool: "op", Arguments: []byte(arguments)}).Describe() {
				r.Errorf("%s got %.200q", client, got)
			}
		}

		// With pages, the tree is worth one.
		r.first.Client, r.first.Arguments = claudeCode, `{"s":"a\nb\nc\nd"}`
		s := r.withPages(fleet(), approve.Options{}, new(action).after(nothing))
		r.first.Capabilities = formsOnly
		s.shows(s.link(r.first), "4 lines")
	})
}
