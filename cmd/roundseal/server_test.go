package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
)

const tools = `{"tools":[{"name":"read","annotations":{"readOnlyHint":true}},{"name":"add","annotations":{"destructiveHint":false}},
{"name":"rm","title":"Remove <b>","description":"It cannot be undone.","annotations":{"destructiveHint":true},
"inputSchema":{"properties":{"recursive":{"default":true}}}},{"name":"odd\u001b[2J\n\tname"}]}`

// scriptedServer is an old one. It ends with its input, and with the code in EXIT_CODE.
func scriptedServer() {
	dir, _ := os.Getwd()
	fmt.Fprintln(os.Stderr, "started in", dir, os.Args[1:])
	lines, out := bufio.NewScanner(os.Stdin), json.NewEncoder(os.Stdout)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ Name string }
		}
		if json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == nil {
			continue
		}
		result := map[string]string{
			"initialize": `{"serverInfo":{"name":"Scripted <i>"}}`, "tools/list": tools,
			"tools/call": fmt.Sprintf(`{"content":[{"type":"text","text":"ran %s"}]}`, request.Params.Name),
		}[request.Method]
		_ = out.Encode(map[string]json.RawMessage{"id": request.ID, "result": json.RawMessage(result)})
	}
	code, _ := strconv.Atoi(os.Getenv("EXIT_CODE"))
	os.Exit(code)
}
