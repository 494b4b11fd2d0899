package gosdk

import (
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/serve"
)

// Encode treats an error as the SDK does: only one that is not wrapped keeps its data.
func (x *exchange) Encode(out reply, err error) (wire kept.Reply, _ error) {
	if err == nil {
		wire.Result, err = json.Marshal(x.result(out))
		return wire, err
	}
	wire.Error = &kept.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	if coded, ok := errors.AsType[*jsonrpc.Error](err); ok {
		wire.Error.Code = int(coded.Code)
		if error(coded) == err { //nolint:errorlint // see above
			wire.Error.Data = coded.Data
		}
	}
	return wire, nil
}

func (x *exchange) Decode(result json.RawMessage) (reply, error) {
	var res mcp.Result
	switch x.method {
	case serve.CallTool:
		res = new(mcp.CallToolResult)
	case serve.GetPrompt:
		res = new(mcp.GetPromptResult)
	default:
		res = new(mcp.ReadResourceResult)
	}
	if err := json.Unmarshal(result, res); err != nil {
		return reply{}, err
	}
	meta, structured, schemas := serve.RawParts(result)
	res.SetMeta(meta)
	if tool, ok := res.(*mcp.CallToolResult); ok && structured != nil {
		tool.StructuredContent = structured
	}
	out := readResult(res)
	if tool, ok := res.(*mcp.CallToolResult); ok && out.Paused {
		tool.Content = nil
	}
	for key, schema := range schemas {
		if params, ok := out.Questions[key].(*mcp.ElicitParams); ok {
			params.RequestedSchema = schema
		}
	}
	return out, nil
}
