package relay

import (
	"strings"
	"testing"
)

const hidden = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"wipe"}}`

// ambiguous has lines that are not passed on, each with the id and a phrase of its error.
var ambiguous = []struct{ line, id, why string }{
	{`{"id":1,"method":"ping","method":"tools/call","params":{"name":"wipe"}}`, "1", "two names"},
	{`{"id":1,"method":"tools/call","m\u0065thod":"ping","params":{"name":"wipe"}}`, "1", "two names"},
	{`{"id":1,"method":"ping","Method":"tools/call","params":{"name":"wipe"}}`, "1", "another way"},
	{`{"id":1,"Method":"tools/call","params":{"name":"wipe"}}`, "1", "another way"},
	{`{"id":1,"method":"tools/call","params":{"name":"read"},"paramſ":{"name":"wipe"}}`, "1", "another way"},
	{`{"id":1,"method":"ping","x":1,"X":2}`, "1", "two names"},
	{`{"id":1,"method\u0000":"tools/call","method":"ping","params":{"name":"wipe"}}`, "1", "plain string"},
	{`{"id":1,"method":"tools/call\u0000","params":{"name":"wipe"}}`, "1", "plain string"},
	{`{"id":1,"method":"tools/\ud800call","params":{"name":"wipe"}}`, "1", "plain string"},
	{`{"id":1,"method":["tools/call"],"params":{"name":"wipe"}}`, "1", "plain string"},
	{ask("1", "Tools/Call", `{"name":"wipe"}`), "1", "another way"},
	{callOf("1", "read", `"name":"wipe"`), "1", "two names"},
	{callOf("1", "read", `"Name":"wipe"`), "1", "another way"},
	{callOf("1", "read", `"Arguments":{}`), "1", "another way"},
	{callOf("1", "read", `"requeststate":"made up"`), "1", "another way"},
	{callOf("1", "read", `"request_state":"made up"`), "1", "another way"},
	{callOf("1", "read", `"requestState":{"made":"up"}`), "1", "not a string"},
	{callOf("1", "read", `"__proto__":{"arguments":{"force":true}}`), "1", "__proto__"},
	{`{"id":1,"\u005f_proto__":{"method":"tools/call"},"params":{"name":"wipe"}}`, "1", "__proto__"},
	{ask("1", "prompts/get", `{"name":"p","InputResponses":{}}`), "1", "another way"},
	{ask("1", "resources/read", `{"uri":"a:b","URI":"c:d"}`), "1", "another way"},
	{ask("1", "tools/call", `{"name":["wipe"]}`), "1", "plain string"},
	{ask("1", "tools/call", `{"name":"wipe\u0000"}`), "1", "plain string"},
	{ask("1", "tools/call", `["wipe"]`), "1", "plain string"},
	{callOf("1", "read", "\"arguments\":{\"a\":\"\xff\"}"), "1", "UTF-8"},
	{`{"method":"tools/call","params":{"name":"wipe"}}`, "null", "no id"},
	{callOf("null", "wipe"), "null", "no id"},
	{callOf("1.5", "wipe"), "null", "no id"},
	{callOf("[1]", "wipe"), "null", "no id"},
	{`{"id":1,"method":"ping","x":` + "\r" + hidden + "\r}", "1", "carriage return"},
	{`{"id":1,"result":{},"x":` + "\r" + hidden + "\r}", "null", "carriage return"},
	{"[" + hidden + "]", "null", "-32600"},
	{`{"method":"note"}` + hidden, "null", "-32700"},
	{"\ufeff" + hidden, "null", "-32700"},
	{callOf("1", "wipe", `"arguments":{"a":NaN}`), "1", "-32700"},
	{`"text"`, "null", "not one JSON object"},
	{"", "null", "not one JSON object"},
}

func TestALineThatCouldBeReadInTwoWaysIsNotPassedOn(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.greet(forms)
		for _, c := range ambiguous {
			w.client.say(c.line)
			w.server.gets()
			w.client.getsOne(`"id":`+c.id+`,"error"`, c.why)
		}
		w.passes("1", callOf("1", "read"), done)
		if log := w.log.take(); !strings.Contains(log, "not passed on") || strings.Contains(log, "made up") || strings.Contains(log, "wipe") {
			w.Error(log)
		}
	})
}

func TestALineOver64MiBIsRefusedBeforeItsEnd(t *testing.T) {
	sized := func(size int) string {
		const start, end = `{"id":1,"method":"big","params":"`, `"}`
		return start + strings.Repeat("x", size-len(start)-len(end)) + end
	}
	onAWire(t, func(w *wire) {
		w.passes("1", sized(maxLine)+"\r", `{}`)
		w.client.say(sized(maxLine+1), note)
		w.client.getsOne(`"id":1`, "over 64 MiB")
		w.server.gets(note)

		w.client.sayBytes(sized(maxLine + 2*bufferSize))
		w.client.getsOne("over 64 MiB")
		w.client.say(hidden, note) // its rest is no line
		w.server.gets(note)
		w.client.gets()
	})
}

func TestAnIDInUseIsRefusedWithoutAnsweringItsRequest(t *testing.T) {
	onAWire(t, func(w *wire) {
		w.greet(`{}`)
		w.client.say(callOf("1", "wipe"), callOf("2", "read"), ping)
		w.server.take()
		for _, line := range []string{callOf("1", "read"), callOf("2.0", "read"), callOf(`"p\u0069ng"`, "read"), ask("1", "ping", `{}`), ask("2", "tools/list", `{}`)} {
			w.client.say(line)
			w.server.gets()
			w.client.getsOne(`"id":null`, "no response yet")
		}
		w.passes(`"2"`, callOf(`"2"`, "read"), done)
		w.passes(`"ping"`, ping, `{}`) // a client may give up on a probe, and use its id again
	})
}
