package assistant

// Opencode runs as "opencode run".
var Opencode = Assistant{"opencode", func(h *home) Chat {
	s := h.Server
	entry := object{"type": "remote", "url": s.URL, "headers": s.headers(), "oauth": false}
	if s.URL == "" {
		entry = object{"type": "local", "command": s.Command}
		if s.Env != nil {
			entry["environment"] = s.Env
		}
	}
	h.write(".config/opencode/opencode.json", h.json(object{
		"model": "local/" + modelName,
		"provider": object{"local": object{
			"npm":     "@ai-sdk/openai-compatible",
			"options": object{"baseURL": h.ModelURL + "/v1", "apiKey": dummyKey},
			"models":  object{modelName: object{}},
		}},
		"mcp":        object{s.Name: entry},
		"permission": "allow",
	}))
	h.setenv("OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1")
	program := installed(h.t, "node_modules/opencode-"+platform+"/bin/opencode")
	return &headless{home: h, command: []string{program, "run"}, resume: []string{"--continue"}}
}}
