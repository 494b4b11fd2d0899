// Package rawclient sends single MCP requests over HTTP exactly as given, so
// that tests can send what no honest client would.
package rawclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// A Request is one tools/call, prompts/get or resources/read. Arguments, Answers
// and Capabilities are JSON text.
type Request struct {
	Method, Target string
	Arguments      string
	State, Answers string
	User           string // the bearer token, if any
	Version        string // 2026-07-28 unless set
	Capabilities   string // all unless set
	Client         string // the name that it gives, if any
	ProgressToken  string
	Task           bool
}

// Retry returns the request that resumes pause with these answers.
func (r Request) Retry(pause Response, answers string) Request {
	r.State, r.Answers = pause.Result.RequestState, answers
	return r
}

// A Response is a JSON-RPC response, with the parts of a result that tests read.
type Response struct {
	Body  string `json:"-"`
	Error struct {
		Code    int
		Message string
		Data    json.RawMessage
	}
	Result struct {
		ResultType, RequestState, CacheScope string
		InputRequests                        map[string]json.RawMessage
		IsError                              bool
		TTLMs                                *int
		Content, Contents                    []struct{ Text string }
		Messages                             []struct{ Content struct{ Text string } }
	}
}

// Text returns the text of a tool's, prompt's or resource's result.
func (r Response) Text() string {
	var text strings.Builder
	for _, content := range append(r.Result.Content, r.Result.Contents...) {
		text.WriteString(content.Text)
	}
	for _, message := range r.Result.Messages {
		text.WriteString(message.Content.Text)
	}
	return text.String()
}

// Send posts r to url.
func Send(ctx context.Context, client *http.Client, url string, r Request) (Response, error) {
	version := cmp.Or(r.Version, "2026-07-28")
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(r.Body()))
	if err != nil {
		return Response{}, err
	}
	post.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {version}, "Mcp-Method": {r.Method}, "Mcp-Name": {r.Target},
	}
	if r.User != "" {
		post.Header.Set("Authorization", "Bearer "+r.User)
	}
	reply, err := client.Do(post)
	if err != nil {
		return Response{}, err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return Response{}, err
	}
	if at := bytes.LastIndex(body, []byte("\ndata: ")); at >= 0 { // the last event of a stream
		body = body[at+len("\ndata: "):]
	}
	response := Response{Body: string(body)}
	if err := json.Unmarshal(body, &response); err != nil {
		return response, fmt.Errorf("HTTP %d: %.200q", reply.StatusCode, body)
	}
	return response, nil
}

// Body returns the JSON-RPC request.
func (r Request) Body() string {
	params := []string{fmt.Sprintf(`"name":%q`, r.Target)}
	if r.Method == "resources/read" {
		params[0] = fmt.Sprintf(`"uri":%q`, r.Target)
	}
	add := func(present bool, format string, args ...any) {
		if present {
			params = append(params, fmt.Sprintf(format, args...))
		}
	}
	add(r.Arguments != "", `"arguments":%s`, r.Arguments)
	add(r.State != "", `"requestState":%q`, r.State)
	add(r.Answers != "", `"inputResponses":%s`, r.Answers)
	add(r.Task, `"task":{}`)
	meta := r.meta()
	add(meta != nil, `"_meta":{%s}`, strings.Join(meta, ","))
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s}}`, r.Method, strings.Join(params, ","))
}

func (r Request) meta() (members []string) {
	if r.ProgressToken != "" {
		members = append(members, fmt.Sprintf(`"progressToken":%q`, r.ProgressToken))
	}
	if r.Version != "" {
		return members
	}
	if r.Client != "" {
		members = append(members, fmt.Sprintf(`"io.modelcontextprotocol/clientInfo":{"name":%q,"version":"1"}`, r.Client))
	}
	return append(members, `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`,
		`"io.modelcontextprotocol/clientCapabilities":`+cmp.Or(r.Capabilities, `{"elicitation":{"form":{},"url":{}},"sampling":{},"roots":{}}`))
}
