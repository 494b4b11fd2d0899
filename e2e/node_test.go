package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/e2e/internal/fixture"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

const nodeDir = "testdata/node"

func requireNode(t *testing.T) {
	_, err := os.Stat(nodeDir + "/node_modules")
	if err != nil || exec.Command("node", "-e", "process.exit(+(parseInt(process.versions.node) < 22))").Run() != nil {
		testserver.Require(t, fmt.Errorf("the TypeScript tools are %w: put Node 22 on PATH and run npm ci in e2e/%s", testserver.ErrMissing, nodeDir))
	}
}

func TestTypeScriptClient(t *testing.T) {
	requireNode(t)
	onEachEndpoint(t, func(t *testing.T, at endpoint) {
		// The client's own schemas also judge the forms that we send.
		r := newRig(t, at.sdk, "tool")
		r.serve(roundseal.Config{}, r.askFirst(func(ctx context.Context) error {
			_, err := askEverything(ctx, input{})
			return err
		}, new(action).run))
		form := fixture.Convert[struct{ Params any }](r.asks(r.first, "everything").Result.InputRequests["everything"]).Params

		plan := must(json.Marshal(map[string]any{
			"url": at.url, "command": must(os.Executable()), "version": at.version, "flows": at.flows(), "forms": []any{form},
			"contents": json.RawMessage(`{"iban":{"iban":"DE89"},"confirm":{"confirm":true},"email":` + everythingAnswer + `}`),
		}))
		node := exec.CommandContext(t.Context(), "node", nodeDir+"/client.mjs", string(plan))
		node.Env, node.Stderr = append(os.Environ(), stdioVariable+"="+at.sdk), t.Output()
		out, err := node.Output()
		var got []flow
		if err != nil || json.Unmarshal(out, &got) != nil || !reflect.DeepEqual(got, at.flows()) {
			t.Errorf("%v: %s", err, out)
		}
	})
}

func TestConformanceSuite(t *testing.T) {
	requireNode(t)
	binary := filepath.Join(t.TempDir(), "conformance")
	if out, err := exec.Command("go", "build", "-o", binary, "./conformance").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	suite := must(filepath.Abs(nodeDir + "/node_modules/@modelcontextprotocol/conformance/dist/index.js"))
	scenarios := regexp.MustCompile(`input-required-result-[a-z-]+`).FindAllString(string(must(exec.Command("node", suite, "list", "--server").Output())), -1)
	if len(scenarios) != 14 {
		t.Fatalf("the suite has %d scenarios: %q", len(scenarios), scenarios)
	}
	for _, sdk := range fixture.SDKs {
		t.Run(sdk, func(t *testing.T) {
			t.Parallel()
			server := exec.CommandContext(t.Context(), binary, "-sdk", sdk, "-listen", "127.0.0.1:0")
			stdout := must(server.StdoutPipe())
			if err := server.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = server.Wait() })
			url := strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))

			for _, scenario := range scenarios {
				// This one sends answers on a first call, and would like them to count.
				want := "0 failed, 0 warnings"
				if scenario == "input-required-result-ignore-extra-params" {
					want = "0 failed, 1 warnings"
				}
				run := exec.CommandContext(t.Context(), "node", suite, "server", "--url", url, "--spec-version", modern, "--scenario", scenario)
				run.Dir = t.TempDir()
				out, err := run.CombinedOutput()
				if err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, `+want).Match(out) {
					t.Errorf("%s: %v\n%s", scenario, err, out)
				}
			}
		})
	}
}
