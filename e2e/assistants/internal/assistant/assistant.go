// Package assistant starts real assistants and agent frameworks with one MCP
// server and one model. It knows nothing of the server's tools.
//
// Each is the copy that "npm ci" has put in testdata. It gets a fresh HOME, a
// dummy key, none of the test's environment, and its own prompts for permission
// turned off. None starts unless loopback is the only network.
package assistant

import "testing"

// A Server is an assistant's entry for an MCP server: a Command or a URL.
type Server struct {
	Name string `json:"name"`

	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"` // for the command, beyond what the assistant passes on

	URL   string `json:"url,omitempty"`
	Token string `json:"token,omitempty"` // a bearer token for the URL
}

func (s Server) headers() map[string]string {
	return map[string]string{"Authorization": "Bearer " + s.Token}
}

// stdioEntry is the form that most assistants share.
func (s Server) stdioEntry() object {
	entry := object{"command": s.Command[0], "args": s.Command[1:]}
	if s.Env != nil {
		entry["env"] = s.Env
	}
	return entry
}

// A Setup is all that an assistant is given.
type Setup struct {
	Server   Server
	ModelURL string
	Bin      string   // a directory that comes first on PATH
	Env      []string // more variables, such as DISPLAY
	Project  string   // the directory that it starts in; by default, a new one
}

// An Assistant is a product, run in one way with no terminal.
type Assistant struct {
	Name  string
	start func(*home) Chat
}

// All returns every assistant, in each way that it is run.
func All() []Assistant {
	return []Assistant{Codex, CodexFullAccess, ClaudeCode, GeminiCLI, Opencode, AgentsSDK, AISDK, LangChain, LangChainCheckpointer}
}

// Start begins a chat, which ends with the test.
func (a Assistant) Start(t testing.TB, setup Setup) Chat {
	t.Helper()
	return a.start(newHome(t, setup))
}

// A Chat is one conversation with an assistant.
type Chat interface {
	// Say begins a turn. The channel gets one Reply, when the turn ends.
	Say(prompt string) <-chan Reply
}

// A Reply is what an assistant has shown to the person in one turn.
type Reply struct {
	Text string
	Err  error
}

const (
	dummyKey  = "dummy-key"
	modelName = "scripted"
)

type object = map[string]any
