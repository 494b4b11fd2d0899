// Package assistants tests that a person can say yes and no from real assistants:
// Codex, Claude Code, Gemini CLI, opencode, the OpenAI Agents SDK, the AI SDK and
// LangChain. Their model is a script, and their only network is loopback.
//
// It is a module of its own, so that the root's tests need none of this. It needs
// Linux with user namespaces, unshare, ip, tmux and Node 22.18 or later. The
// assistants take 1.5 GB. From the repository's root:
//
//	(cd e2e/assistants/testdata && npm ci --ignore-scripts)
//	(cd e2e/testdata/node && npm ci --ignore-scripts)
//	go mod download # the tests build the command, and have no network
//	go -C e2e/assistants test -count=1 -parallel 2
//
// With -v, the tests print what the model was told, and the terminals' screens.
//
// To put another server behind the assistants, give an assistant.Server and a
// model.Script to newVisit. Neither it nor those packages know of payments.
package assistants
