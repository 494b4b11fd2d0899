//go:build unix

package wrap

import (
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/programs"
)

func shelf(t *testing.T) []string { return []string{programs.Python(t), "testdata/server.py"} }

var history = tool("history", `{}`)

func TestPythonToolsWithNoAnnotationsAsk(t *testing.T) {
	t.Parallel()
	comparison{wrap: wrap(), server: shelf(t)}.play(t, func(c *client) {
		c.initialize(elicits).has("shelf")
		c.decline(tool("remove", `{"name":"atlas"}`), refused)
		c.await(c.approve(tool("remove", `{"name":"novel"}`))).has("removed novel")
		c.call(history).has("removed: [novel]")

		id := c.approve(tool("relabel", `{}`))
		c.reply(c.expect("elicitation/create").has("Which label?"), `{"action":"accept","content":{"text":"poetry"}}`)
		c.await(id).has("labeled poetry")
	})
}

func TestAConditionAsksAboutWhatPydanticWouldConvert(t *testing.T) {
	t.Parallel()
	comparison{wrap: wrap("--deny", "remove if args.force == true", "--allow", "remove"), server: shelf(t)}.play(t, func(c *client) {
		c.initialize(elicits)
		c.call(tool("remove", `{"name":"novel","force":false}`)).has("removed novel")
		c.aside(func() { c.call(tool("remove", `{"name":"atlas","force":true}`)).has(refused, "--deny") })
		for _, truthy := range []string{`"true"`, `1`} {
			c.decline(tool("remove", `{"name":"atlas","force":%s}`, truthy), refused)
			c.await(c.approve(tool("remove", `{"name":"diary","force":%s}`, truthy))).has("removed diary by force")
		}
		c.call(history).has("removed: [novel, diary by force, diary by force]")
	})
}

// To a JSON parser the line is one ping. Python's SDK reads three lines, of which the second is a call.
func TestACarriageReturnHidesNoCall(t *testing.T) {
	t.Parallel()
	const id = asidePrefix + `ping"`
	line := `{"jsonrpc":"2.0","id":` + id + `,"method":"ping","params":{"padding":` + "\r" +
		`{"jsonrpc":"2.0","id":"hidden","method":"tools/call","params":{` + tool("remove", `{"name":"atlas"}`) + "}}\r}}"

	direct := start(t, command(shelf(t)))
	direct.initialize(elicits)
	direct.send(line)
	direct.await(`"hidden"`).has("removed atlas")

	comparison{wrap: wrap(), server: shelf(t)}.play(t, func(c *client) {
		c.initialize(elicits)
		c.aside(func() {
			c.send(line)
			c.await(id).has(`"error"`, "carriage return")
		})
		c.call(history).has("removed: []")
	})
}
