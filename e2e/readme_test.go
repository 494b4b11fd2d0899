//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/internal/testkit/programs"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// This file follows the README as a newcomer does, with the commands as they stand there.

// A newcomer has a shell in a directory.
type newcomer struct {
	*testing.T
	dir string
	env []string
}

// readmeBlock returns the README's block of code that has these words.
func readmeBlock(t *testing.T, words string) string {
	t.Helper()
	for _, block := range codeBlock.FindAllStringSubmatch(string(must(os.ReadFile("../README.md"))), -1) {
		if strings.Contains(block[2], words) {
			return block[2]
		}
	}
	t.Fatalf("the README has no code with %q", words)
	return ""
}

func (n newcomer) run(script string) string {
	n.Helper()
	shell := exec.CommandContext(n.Context(), "sh", "-ec", script)
	shell.Dir = n.dir
	shell.Env = append(shell.Environ(), n.env...)
	out, err := shell.CombinedOutput()
	if err != nil {
		n.Fatalf("%s\n%v\n%s", script, err, out)
	}
	return string(out)
}

// inOwnModule has copied an example. With our go.sum, and versions that come from our go.mod, it
// downloads nothing that the other tests do not.
func inOwnModule(t *testing.T, example string) newcomer {
	n := newcomer{t, t.TempDir(), []string{"CLONE=" + must(filepath.Abs("..")), "GOWORK=off"}}
	n.run(`go mod init example.com/deployer; cp "$CLONE/go.sum" "$CLONE/examples/` + example + `/main.go" .`)
	return n
}

// asking connects a client whose user gives the answers in turn, and returns its call and the count of questions.
func asking(t *testing.T, server *exec.Cmd, answers ...string) (call func(tool, arguments string) string, asked *atomic.Int32) {
	asked, options := new(atomic.Int32), new(mcp.ClientOptions)
	if answers != nil {
		options.ElicitationHandler = func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			if answer := answers[int(asked.Add(1)-1)%len(answers)]; answer != "accept" {
				return &mcp.ElicitResult{Action: answer}, nil
			}
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
		}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	testserver.Require(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return func(tool, arguments string) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		if err != nil {
			return err.Error()
		}
		return result.Content[0].(*mcp.TextContent).Text
	}, asked
}

func TestTheReadmesCommandGuardsTheServerOfItsEntry(t *testing.T) {
	bin, work := t.TempDir(), must(filepath.EvalSymlinks(t.TempDir()))
	server := programs.NodeServer(t, "filesystem", work)
	newcomer{t, "..", []string{"GOBIN=" + bin}}.run(readmeBlock(t, "go install"))
	// This npx starts the locked copy of the server, and downloads nothing.
	npx := fmt.Sprintf("#!/bin/sh\n[ \"$*\" = '-y @modelcontextprotocol/server-filesystem /srv/work' ] && exec '%s'\n", strings.Join(server, "' '"))
	testserver.Require(t, os.WriteFile(filepath.Join(bin, "npx"), []byte(npx), 0o700))

	var entry struct {
		Command string
		Args    []string
	}
	testserver.Require(t, json.Unmarshal([]byte(readmeBlock(t, `"wrap"`)), &entry))
	wrap := exec.Command(filepath.Join(bin, entry.Command), entry.Args...)
	wrap.Env = []string{"PATH=" + bin}
	call, asked := asking(t, wrap, "accept", "decline")
	for _, content := range []string{"wanted", "refused"} {
		call("write_file", fmt.Sprintf(`{"path":%q,"content":%q}`, work+"/note", content))
	}
	if got := call("read_text_file", fmt.Sprintf(`{"path":%q}`, work+"/note")); got != "wanted" || asked.Load() != 2 {
		t.Errorf("the file holds %q after %d questions", got, asked.Load())
	}
}

func TestTheReadmesFirstServerAsksInTheClientOrOnAPage(t *testing.T) {
	n := inOwnModule(t, "minimal")
	n.run(strings.ReplaceAll(readmeBlock(t, "go mod edit"), "/path/to/clone", `"$CLONE"`))
	n.run(`go mod edit -require ` + ourModule + `@v0.0.0; go build -mod=mod`)
	link := filepath.Join(n.dir, "link")
	deployer := func() *exec.Cmd {
		server := exec.Command(filepath.Join(n.dir, "deployer"))
		server.Env = []string{"LINK=" + link, `BROWSER=/bin/sh -c 'echo "$0" >"$LINK"'`}
		return server
	}
	const release, deployed = `{"version":"7"}`, `{"deployed":"7"}`

	call, asked := asking(t, deployer(), "decline", "accept")
	if no, yes := call("deploy", release), call("deploy", release); !strings.Contains(no, "declined") || yes != deployed || asked.Load() != 2 {
		t.Errorf("a no gave %q and a yes %q, after %d questions", no, yes, asked.Load())
	}
	if _, err := os.Stat(link); err == nil {
		t.Error("a page opened for a client that can ask")
	}

	call, _ = asking(t, deployer())
	result := make(chan string, 1)
	go func() { result <- call("deploy", release) }()
	var address []byte
	for len(address) == 0 {
		select {
		case got := <-result:
			t.Fatalf("no page opened, and the call gave %q", got)
		case <-time.After(20 * time.Millisecond):
			address, _ = os.ReadFile(link)
		}
	}
	_, _ = browse(strings.TrimSpace(string(address)), "", "accept")
	if got := <-result; got != deployed {
		t.Errorf("a yes on the page gave %q", got)
	}
}

const codecOpens = `alice, for transfer: {"quote":17}`

func TestTheReadmesCodecRuns(t *testing.T) {
	if out := (newcomer{T: t, dir: ".."}).run(readmeBlock(t, "./examples/codec")); !strings.Contains(out, codecOpens) {
		t.Error(out)
	}
}

func TestTheReadmesGitURLGivesACodecWithNoSDK(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		testserver.Require(t, fmt.Errorf("git is %w", testserver.ErrMissing))
	}
	n, home := inOwnModule(t, "codec"), t.TempDir()
	goEnv := func(name string) string { return strings.TrimSpace(n.run("go env " + name)) }
	fileURL := func(dir string) string { return (&url.URL{Scheme: "file", Path: dir}).String() }
	// The repository and the module cache are this test's own. Other modules come from the user's cache.
	n.env = append(n.env, "REPO="+home+"/repo", "GIT_URL="+fileURL(home+"/repo"), "GIT_CONFIG_GLOBAL="+home+"/gitconfig",
		"GOPROXY="+fileURL(goEnv("GOMODCACHE")+"/cache/download")+","+goEnv("GOPROXY"), "GOMODCACHE="+home+"/modules", "GOFLAGS=-modcacherw")
	n.run(`git init -q --bare -b main "$REPO"; cd "$CLONE"; export GIT_DIR="$REPO" GIT_WORK_TREE=. GIT_INDEX_FILE="$REPO/index"
		git add go.mod go.sum '*.go'; git -c user.name=test -c user.email=test@example.com commit -q -m Copy`)

	n.run(readmeBlock(t, "GIT_URL"))
	out := n.run(`go build -mod=mod; ROUNDSEAL_KEYS=UFVCTElDLVRFU1QtS0VZLU5PVC1TRUNSRVQtMDEuLi4= ./deployer; go version -m deployer`)
	if !strings.Contains(out, codecOpens) || !strings.Contains(out, "dep\t"+ourModule) || strings.Contains(out, "go-sdk") || strings.Contains(out, "mcp-go") {
		t.Error(out)
	}
}
