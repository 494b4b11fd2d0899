package assistant

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// Each framework runs in a small program of testdata/drivers.
var (
	AgentsSDK             = Assistant{"agents-sdk", driver("agents-sdk.ts")}
	AISDK                 = Assistant{"ai-sdk", driver("ai-sdk.ts")}
	LangChain             = Assistant{"langchain", driver("langchain.ts")}
	LangChainCheckpointer = Assistant{"langchain-checkpointer", driver("langchain.ts", "--checkpointer")}
)

// A driven chat is one process. It reads a line for each prompt, and writes a
// JSON string for each reply.
type driven struct {
	prompts io.Writer
	replies *json.Decoder
	logPath string
}

func driver(script string, flags ...string) func(*home) Chat {
	return func(h *home) Chat {
		installed(h.t, "node_modules")
		h.setenv("SETUP=" + h.json(object{
			"server": h.Server,
			"model":  object{"name": modelName, "baseURL": h.ModelURL + "/v1", "apiKey": dummyKey},
		}))
		cmd := h.command(append(h.node("drivers/"+script), flags...)...)
		log, err := os.Create(h.write("driver.log", ""))
		testserver.Require(h.t, err)
		cmd.Stderr = log
		prompts, err := cmd.StdinPipe()
		testserver.Require(h.t, err)
		replies, err := cmd.StdoutPipe()
		testserver.Require(h.t, err)
		cmd.Cancel = prompts.Close // upon which it closes its server
		testserver.Require(h.t, cmd.Start())
		h.t.Cleanup(func() { _, _ = cmd.Wait(), log.Close() })
		return &driven{prompts: prompts, replies: json.NewDecoder(replies), logPath: log.Name()}
	}
}

func (c *driven) Say(prompt string) <-chan Reply {
	reply := make(chan Reply, 1)
	go func() {
		var text string
		_, err := fmt.Fprintln(c.prompts, prompt)
		if err == nil {
			err = c.replies.Decode(&text)
		}
		if err != nil {
			log, _ := os.ReadFile(c.logPath)
			err = fmt.Errorf("%w\n%s", err, log)
		}
		reply <- Reply{Text: text, Err: err}
	}()
	return reply
}
