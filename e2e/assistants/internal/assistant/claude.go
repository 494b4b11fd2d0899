package assistant

// Claude Code runs as "claude -p", and in a terminal.
var (
	ClaudeCode = Assistant{"claude-code", func(h *home) Chat {
		return &headless{home: h, command: append(setUpClaudeCode(h), "--print"), resume: []string{"--continue"}}
	}}

	ClaudeCodeTerminal = Interactive{"claude-code", setUpClaudeCode, awaitClaudeCode}
)

// awaitClaudeCode looks at the list of servers, since a prompt does not wait for them.
func awaitClaudeCode(term *Terminal) {
	const emptyPrompt = `\n❯\pZ*\n`
	term.Await(emptyPrompt)
	term.Say("/mcp")
	term.Await(`✔.*\btools?\b`)
	term.Press("Escape")
	term.Await(emptyPrompt)
}

// setUpClaudeCode allows the server's tools by a rule, since the mode that allows
// everything is not for root.
func setUpClaudeCode(h *home) []string {
	s := h.Server
	entry := object{"type": "http", "url": s.URL, "headers": s.headers()}
	if s.URL == "" {
		entry = s.stdioEntry()
	}
	servers := h.write("servers.json", h.json(object{"mcpServers": object{s.Name: entry}}))
	h.write(".claude/settings.json", h.json(object{
		"permissions": object{"allow": []string{"mcp__" + s.Name}},
	}))
	h.write(".claude.json", h.json(object{
		"hasCompletedOnboarding": true,
		"projects":               object{h.project: object{"hasTrustDialogAccepted": true}},
	}))
	h.setenv("ANTHROPIC_BASE_URL="+h.ModelURL, "ANTHROPIC_AUTH_TOKEN="+dummyKey,
		"ENABLE_TOOL_SEARCH=false", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	program := installed(h.t, "node_modules/@anthropic-ai/claude-code-"+platform+"/claude")
	return []string{program, "--mcp-config", servers, "--strict-mcp-config"}
}
