package assistant

import (
	"fmt"
	"strings"
)

const fullAccess = "--dangerously-bypass-approvals-and-sandbox"

// Codex runs as "codex exec", and in a terminal, each also with full access.
var (
	Codex           = Assistant{"codex-exec", codexExec()}
	CodexFullAccess = Assistant{"codex-exec-full-access", codexExec(fullAccess)}

	CodexTerminal           = Interactive{"codex", codexTerminal(), awaitCodex}
	CodexTerminalFullAccess = Interactive{"codex-full-access", codexTerminal(fullAccess), awaitCodex}
)

func awaitCodex(term *Terminal) { term.Await(modelName + " default") }

func codexExec(flags ...string) func(*home) Chat {
	return func(h *home) Chat {
		command := append(setUpCodex(h), "exec", "--skip-git-repo-check")
		return &headless{home: h, command: append(command, flags...), resume: []string{"resume", "--last"}}
	}
}

func codexTerminal(flags ...string) func(*home) []string {
	return func(h *home) []string {
		command := append(setUpCodex(h), "--no-daemon") // which would outlive the terminal
		return append(command, flags...)
	}
}

const codexConfig = `model = %[1]q
model_provider = "local"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false # it would wait for the network

[model_providers.local]
name = "local"
base_url = %[2]q
env_key = "MODEL_KEY"
wire_api = "responses"

[projects.%[3]q]
trust_level = "trusted"

[mcp_servers.%[4]q]
required = true
default_tools_approval_mode = "approve"
`

func setUpCodex(h *home) []string {
	var config strings.Builder
	fmt.Fprintf(&config, codexConfig, modelName, h.ModelURL+"/v1", h.project, h.Server.Name)
	if s := h.Server; s.URL != "" {
		fmt.Fprintf(&config, "url = %q\nbearer_token_env_var = \"SERVER_TOKEN\"\n", s.URL)
		h.setenv("SERVER_TOKEN=" + s.Token)
	} else {
		fmt.Fprintf(&config, "command = %q\nargs = %s\n", s.Command[0], h.json(s.Command[1:]))
		for name, value := range s.Env {
			fmt.Fprintf(&config, "env.%s = %q\n", name, value)
		}
	}
	h.write(".codex/config.toml", config.String())
	h.setenv("MODEL_KEY=" + dummyKey)
	return h.node("node_modules/@openai/codex/bin/codex.js")
}
