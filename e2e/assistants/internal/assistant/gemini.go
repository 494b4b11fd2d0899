package assistant

// GeminiCLI runs with --yolo.
var GeminiCLI = Assistant{"gemini-cli", func(h *home) Chat {
	s := h.Server
	entry := object{"httpUrl": s.URL, "headers": s.headers()}
	if s.URL == "" {
		entry = s.stdioEntry()
	}
	h.write(".gemini/settings.json", h.json(object{
		"mcpServers": object{s.Name: entry},
		"security":   object{"auth": object{"selectedType": "gemini-api-key"}},
		"privacy":    object{"usageStatisticsEnabled": false},
	}))
	h.write(".gemini/trustedFolders.json", h.json(object{h.project: "TRUST_FOLDER"}))
	h.setenv("GOOGLE_GEMINI_BASE_URL="+h.ModelURL, "GEMINI_API_KEY="+dummyKey,
		"GEMINI_CLI_NO_RELAUNCH=true") // or it starts twice, to set the size of its heap
	command := append(h.node("node_modules/@google/gemini-cli/bundle/gemini.js"), "--yolo", "--model", modelName)
	return &headless{home: h, command: command, resume: []string{"--resume=latest"}}
}}
