package mcpgo

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/serve"
)

// results is what differs between the result types of tools, prompts and resources.
type results[R any] interface {
	Refusal(text string) (R, bool)
	Append(result R, text string) R
	Wire(reply[R]) any
	Read(json.RawMessage) (reply[R], error)
}

func (x *exchange[R]) Encode(out reply[R], err error) (wire kept.Reply, _ error) {
	if err == nil {
		wire.Result, err = json.Marshal(x.Wire(out))
		return wire, err
	}
	details := x.errorDetails(err)
	wire.Error = &kept.Error{Code: details.Code, Message: details.Message}
	if details.Data == nil {
		return wire, nil
	}
	wire.Error.Data, err = json.Marshal(details.Data)
	return wire, err
}

// exposedError is the SDK's own type for an error whose code and data a client may see.
var exposedError = reflect.TypeOf(server.NewHandlerError(errorProvider{}))

// errorDetails follows the SDK for a new client, the only kind whose replies are kept.
func (*exchange[R]) errorDetails(err error) mcp.JSONRPCErrorDetails {
	if exposed := reflect.New(exposedError); errors.As(err, exposed.Interface()) {
		if provider, ok := errors.AsType[server.JSONRPCErrorProvider](exposed.Elem().Interface().(error)); ok {
			return provider.JSONRPCError().Error
		}
	}
	return mcp.JSONRPCErrorDetails{Code: mcp.INTERNAL_ERROR, Message: err.Error()}
}

func (x *exchange[R]) Decode(result json.RawMessage) (reply[R], error) {
	out, err := x.Read(result)
	_, _, schemas := serve.RawParts(result)
	for key, schema := range schemas {
		if params := out.Questions[key].Elicitation; params != nil {
			params.RequestedSchema = schema
		}
	}
	return out, err
}

// exactMeta keeps the digits that decoding would round.
func exactMeta(result json.RawMessage) *mcp.Meta {
	if meta, _, _ := serve.RawParts(result); len(meta) > 0 {
		return &mcp.Meta{AdditionalFields: meta}
	}
	return nil
}

type toolResults struct{}

func (toolResults) Refusal(text string) (*mcp.CallToolResult, bool) {
	return mcp.NewToolResultError(text), true
}

func (toolResults) Append(res *mcp.CallToolResult, text string) *mcp.CallToolResult {
	own := *res
	own.Content = append(slices.Clip(res.Content), mcp.NewTextContent(text))
	return &own
}

func (toolResults) Wire(out reply[*mcp.CallToolResult]) any { return toolResult(out) }

func (toolResults) Read(result json.RawMessage) (reply[*mcp.CallToolResult], error) {
	res, err := mcp.ParseCallToolResult(&result)
	if err == nil {
		res.Meta = exactMeta(result)
	}
	return readToolResult(res), err
}

// noErrorResult is for prompts and resources, which fail only with an error.
type noErrorResult[R any] struct{}

func (noErrorResult[R]) Refusal(string) (none R, _ bool) { return none, false }
func (noErrorResult[R]) Append(result R, _ string) R     { return result }

type promptResults struct {
	noErrorResult[*mcp.GetPromptResult]
}

func (promptResults) Wire(out reply[*mcp.GetPromptResult]) any { return promptResult(out) }

func (promptResults) Read(result json.RawMessage) (reply[*mcp.GetPromptResult], error) {
	res, err := mcp.ParseGetPromptResult(&result)
	if err == nil {
		res.Meta = exactMeta(result)
	}
	return readPromptResult(res), err
}

type resourceResults struct {
	noErrorResult[[]mcp.ResourceContents]
}

func (resourceResults) Wire(out reply[[]mcp.ResourceContents]) any {
	res := new(mcp.ReadResourceResult)
	writeResource(res, out)
	return res
}

func (resourceResults) Read(result json.RawMessage) (none reply[[]mcp.ResourceContents], _ error) {
	res, err := mcp.ParseReadResourceResult(&result)
	if err != nil {
		return none, err
	}
	return readResult(res.Contents, res.Result, res.MultiRoundTripResult), nil
}
