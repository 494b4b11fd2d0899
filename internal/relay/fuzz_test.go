package relay

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/format/arghash"
	"github.com/roundseal/roundseal/internal/testkit/programs"
)

func seeds() []string {
	lines := []string{
		hidden, callOf("1", "read"), callOf("2", "wipe", `"arguments":{"a":1,"A":2}`) + "\r", callOf("3", "wipe", modern),
		callOf("4", "wipe", modern, `"requestState":""`, `"inputResponses":{"gate.Destructive":`+yes+`}`),
		callOf("5", "wipe") + "\n" + cancelOf("5") + "\n" + callOf("5", "read"), respond("1", yes),
		ask("6", "tools/list", `{}`) + "\n" + callOf("6", "wipe"), `{"id":7,"result":{},"method":"tools/call","params":{"name":"wipe"}}`,
	}
	for _, c := range ambiguous {
		lines = append(lines, c.line)
	}
	return lines
}

// play sends the client's bytes, and says yes to the questions whose bit is set. It returns
// what the server got, and the calls that had a yes.
func play(t *testing.T, input string, yeses uint8) (got string, approved []roundseal.Call) {
	onAWire(t, func(w *wire) {
		w.greet(forms)
		w.client.sayBytes(input + "\n")
		for range 4 {
			time.Sleep(listPatience)
			for line := range strings.Lines(w.client.take()) {
				if m := parseMessage([]byte(line), ""); m.method == "elicitation/create" {
					w.client.say(respond(string(m.get("id")), []string{`{"action":"decline"}`, yes}[yeses&1]))
					yeses >>= 1
				}
			}
		}
		got = w.server.take()
		for _, d := range w.decisions {
			if d.Verdict == roundseal.VerdictApproved {
				approved = append(approved, d.Call)
			}
		}
	})
	return got, approved
}

type reading struct {
	Method string `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"params"`
}

// readers are ways in which a server may read a line. Each keeps what it can of one that does not fit.
var readers = map[string]func(line []byte) []reading{
	"encoding/json": func(line []byte) (all []reading) {
		for decoder := json.NewDecoder(bytes.NewReader(line)); ; {
			var value json.RawMessage
			if decoder.Decode(&value) != nil {
				return all
			}
			var one reading
			var batch []reading
			_, _ = json.Unmarshal(value, &one), json.Unmarshal(value, &batch)
			all = append(append(all, one), batch...)
		}
	},
	"jsontext, where the last name counts": func(line []byte) []reading {
		var one reading
		_ = jsonv2.Unmarshal(line, &one, lenient...)
		return []reading{one}
	},
	"jsontext, where the first name counts": func(line []byte) []reading {
		var one reading
		_ = jsonv2.Unmarshal(line, &one, jsontext.AllowInvalidUTF8(true)) // which stops at the second
		return []reading{one}
	},
}

// FuzzClient holds that no line which reaches the server is a guarded call, unless it had its yes.
func FuzzClient(f *testing.F) {
	for _, line := range seeds() {
		f.Add(line, uint8(0))
		f.Add(line+"\n"+hidden, uint8(1))
	}
	f.Fuzz(func(t *testing.T, input string, yeses uint8) {
		got, approved := play(t, input, yeses)
		for name, read := range readers {
			unused := slices.Clone(approved)
			for line := range strings.FieldsFuncSeq(got, func(r rune) bool { return r == '\n' || r == '\r' }) {
				for _, call := range read([]byte(line)) {
					if call.Method != "tools/call" || call.Params.Name == "read" || call.Params.Name == "" {
						continue
					}
					at := slices.IndexFunc(unused, func(yes roundseal.Call) bool {
						return yes.Target == call.Params.Name && (arghash.Sum(yes.Arguments) == arghash.Sum(call.Params.Arguments) || call.Params.Arguments == nil && name != "encoding/json")
					})
					if at < 0 {
						t.Fatalf("to %s, the server got a call with no yes: %q", name, line)
					}
					unused = slices.Delete(unused, at, at+1)
				}
			}
		}
	})
}

// These print how many guarded calls their input has, reading it as loosely as a server might.
const (
	countInNode = `
let calls = 0;
require("readline").createInterface({ input: process.stdin }).on("line", line => {
  try {
    for (const m of [JSON.parse(line.trim())].flat()) calls += m.method == "tools/call" && m.params.name != "read";
  } catch {}
}).on("close", () => console.log(calls));`

	countInPython = `
import io, json, sys
from mcp.types import JSONRPCMessage
def loosely(line):
    message = json.loads(line.lstrip("\ufeff"))
    return message if isinstance(message, list) else [message]
calls = 0
for line in io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8", errors="ignore"):
    for read in (loosely, lambda line: [JSONRPCMessage.model_validate_json(line).model_dump()]):
        try:
            calls += sum(m["method"] == "tools/call" and m["params"]["name"] != "read" for m in read(line))
        except Exception:
            pass
print(calls)`
)

func TestNodeAndPythonFindNoGuardedCallInWhatPasses(t *testing.T) {
	corpus, random := seeds(), rand.New(rand.NewPCG(1, 2))
	for range 2000 { // splices of the seeds
		a, b := corpus[random.IntN(len(seeds()))], corpus[random.IntN(len(seeds()))]
		cutA, cutB := strings.SplitAfter(a, ","), strings.SplitAfter(b, ",")
		corpus = append(corpus, strings.Join(cutA[:random.IntN(len(cutA))], "")+strings.Join(cutB[random.IntN(len(cutB)):], ""))
	}
	var passed strings.Builder
	for _, line := range corpus {
		got, _ := play(t, line, 0)
		passed.WriteString(got)
	}
	if lines := strings.Count(passed.String(), "\n"); lines < 100 {
		t.Fatalf("only %d lines passed", lines)
	}
	for name, command := range map[string]func(*testing.T) []string{
		"Node": func(t *testing.T) []string {
			return []string{programs.NodeServer(t, "filesystem")[0], "-e", countInNode}
		},
		"Python": func(t *testing.T) []string { return []string{programs.Python(t), "-c", countInPython} },
	} {
		t.Run(name, func(t *testing.T) {
			count := func(input string) string {
				words := command(t)
				reader := exec.Command(words[0], words[1:]...)
				reader.Stdin = strings.NewReader(input)
				out, err := reader.CombinedOutput()
				if err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
				return strings.TrimSpace(string(out))
			}
			if sent, got := count(strings.Join(corpus, "\n")), count(passed.String()); sent == "0" || got != "0" {
				t.Errorf("it finds %s guarded calls in what was sent, and %s in what passed", sent, got)
			}
		})
	}
}
