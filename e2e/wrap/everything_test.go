//go:build unix

package wrap

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/programs"
)

// greetEverything returns once server-everything has added the tools for such a client.
func greetEverything(c *client) message {
	c.t.Helper()
	welcome := c.initialize(`{"elicitation":{"form":{}},"sampling":{}}`)
	c.expect("notifications/tools/list_changed")
	c.request("ping")
	return welcome
}

func TestEverythingPassesThrough(t *testing.T) {
	t.Parallel()
	const (
		document = `"uri":"demo://resource/static/document/features.md"`
		sample   = `{"role":"assistant","model":"script","content":{"type":"text","text":"a sample"}}`
	)
	comparison{wrap: wrap(), server: programs.NodeServer(t, "everything")}.play(t, func(c *client) {
		greetEverything(c).has(`"instructions"`)

		c.request("prompts/list").has("args-prompt")
		c.request("prompts/get", `"name":"args-prompt"`, `"arguments":{"city":"Oslo"}`).has("Oslo")
		c.request("prompts/get", `"name":"no-such-prompt"`).has(`"error"`)
		c.request("completion/complete", `"ref":{"type":"ref/prompt","name":"completable-prompt"}`, `"argument":{"name":"department","value":"S"}`).has("Sales")

		c.request("resources/list").has(document)
		c.request("resources/templates/list").has("{resourceId}")
		c.request("resources/read", document).has(`"contents"`)

		c.request("logging/setLevel", `"level":"debug"`).has(`"result"`)
		id := c.begin("resources/subscribe", document)
		c.expect("notifications/message")
		c.await(id)

		id = c.begin("tools/call", tool("trigger-long-running-operation", `{"duration":0.03,"steps":3}`), `"_meta":{"progressToken":"p"}`)
		for range 3 {
			c.expect("notifications/progress")
		}
		c.await(id).has("completed")
		c.call(tool("get-tiny-image", `{}`)).has("image/png")

		id = c.begin("tools/call", tool("trigger-sampling-request", `{"prompt":"hello"}`))
		c.reply(c.expect("sampling/createMessage"), sample)
		c.await(id).has("a sample")

		id = c.begin("tools/call", tool("trigger-elicitation-request", `{}`))
		c.reply(c.expect("elicitation/create"), `{"action":"accept","content":{"name":"Ada"}}`)
		c.await(id).has("Ada")

		id = c.begin("tools/call", tool("trigger-sampling-request", `{"prompt":"never mind"}`))
		pending := c.expect("sampling/createMessage")
		c.cancel(id)
		c.request("ping")
		c.reply(pending, sample) // upon which the call ends with no response

		c.send(`{"jsonrpc":"2.0","method":"notifications/unheard-of"}`)
		c.request("unheard/of", `"n":1.0e2`).has("-32601")
	})
}

func TestAToolThatIsAddedLaterHasItsAnnotations(t *testing.T) {
	t.Parallel()
	comparison{wrap: wrap(), server: programs.NodeServer(t, "everything")}.play(t, func(c *client) {
		const late = "trigger-elicitation-request"
		c.request("initialize", `"protocolVersion":"2025-11-25"`, `"capabilities":`+elicits, `"clientInfo":`+self)
		if strings.Contains(c.request("tools/list").line, late) {
			t.Fatal("the tool is there from the start")
		}
		c.decline(tool(late, `{}`), refused) // a tool that cannot be found counts as destructive
		c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		c.expect("notifications/tools/list_changed")
		id := c.begin("tools/call", tool(late, `{}`))
		c.reply(c.expect("elicitation/create"), no)
		c.await(id).has(`"content"`)
	})
}

func TestACallThatIsCanceledWhileItWaitsGoesNowhere(t *testing.T) {
	t.Parallel()
	comparison{wrap: wrap("--ask", "echo"), server: programs.NodeServer(t, "everything")}.play(t, func(c *client) {
		var id string
		var question message
		greetEverything(c)
		c.aside(func() {
			id = c.begin("tools/call", tool("echo", `{"message":"never mind"}`))
			question = c.question()
		})
		c.call(tool("get-sum", `{"a":1,"b":2}`)).has("is 3") // it holds up no other
		c.aside(func() {
			c.cancel(id)
			c.hear("the end of the question", message.isWraps).has(canceled, string(question.ID))
			c.reply(question, yes)
		})
	})
}

var idsAndTimes = regexp.MustCompile(`"taskId":"[0-9a-f]{32}"|"\d{4}-\d\d-\d\dT[\d:.]+Z"`)

func TestATaskIsHeldLikeAnyCall(t *testing.T) {
	t.Parallel()
	research := tool("simulate-research-query", `{"topic":"seals"}`) + `, "task":{"ttl":60000}`
	comparison{wrap: wrap("--ask", "simulate-*"), server: programs.NodeServer(t, "everything"), random: idsAndTimes}.play(t, func(c *client) {
		greetEverything(c)
		c.decline(research, `"error":{"code":`)
		c.request("tasks/list").has(`"tasks":[]`)

		task := fmt.Sprintf(`"taskId":%q`, c.await(c.approve(research)).has(`"working"`).Result.Task.TaskID)
		c.hear("the task's end", func(m message) bool { return strings.Contains(m.line, `"status":"completed"`) })
		c.request("tasks/get", task).has(task, "completed")
		c.request("tasks/result", task).has("Research Report: seals")
	})
}
