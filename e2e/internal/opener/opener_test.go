//go:build unix

// Package opener tests that the browser behind a local page stays clear of a
// stdio server's streams.
package opener

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/gosdk"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// dirVariable makes the test binary a server, and tells the opener where to write.
const dirVariable = "ROUNDSEAL_OPENER_DIR"

func TestMain(m *testing.M) {
	if os.Getenv(dirVariable) == "" {
		m.Run()
		return
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "server", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "deploy"}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
		return nil, map[string]bool{"deployed": true}, nil
	})
	guard, _ := roundseal.NewGuard(roundseal.Config{})
	pages, err := approve.Local(guard, nil)
	if err != nil {
		log.Fatal(err)
	}
	gosdk.Protect(server, guard, &gosdk.Options{Gate: gate.Destructive, Pages: pages})
	_ = server.Run(context.Background(), &mcp.StdioTransport{}) // and no Close, which a user may forget
}

// script prints the link everywhere and reads its input. Its browser goes on
// printing until the file "stay" is gone, or for a minute.
const script = `#!/bin/sh
cd "$` + dirVariable + `"
echo "opening $1"; echo "opening $1" >&2
cat >input
browser() {
	i=0
	while [ -e stay ] && [ $i -lt 600 ]; do
		echo "showing $1"; echo "showing $1" >&2
		[ -e ask ] && mv ask alive
		sleep 0.1; i=$((i+1))
	done
}
echo "$1" >link.new; mv link.new link
`

const opening = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"deploy","arguments":{}}}
`

func TestTheBrowserGetsNoStreamOfTheServer(t *testing.T) {
	const stays, exits = `browser "$1"`, `browser "$1" &`
	for name, c := range map[string]struct {
		variable, ending string
		click            bool
	}{
		"the system's opener exits":       {"", exits, true},
		"the system's opener stays":       {"", stays, true},
		"BROWSER exits":                   {"opener", exits, true},
		"BROWSER stays":                   {"opener", stays, true},
		"the client leaves with no click": {"opener", stays, false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for _, file := range []string{"opener", "xdg-open", "open", "stay"} {
				testserver.Require(t, os.WriteFile(filepath.Join(dir, file), []byte(script+c.ending), 0o755))
			}
			await := func(file string) string {
				var content []byte
				testserver.Eventually(t, func() (err error) {
					content, err = os.ReadFile(filepath.Join(dir, file))
					return err
				})
				return strings.TrimSpace(string(content))
			}

			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Second)
			defer cancel()
			server := exec.CommandContext(ctx, os.Args[0])
			server.Env = append(os.Environ(), dirVariable+"="+dir, "BROWSER="+c.variable, "DISPLAY=:0", "PATH="+dir+":"+os.Getenv("PATH"))
			var logged strings.Builder
			server.Stderr, server.WaitDelay = &logged, 5*time.Second
			stdin, _ := server.StdinPipe()
			stdout, _ := server.StdoutPipe()
			testserver.Require(t, server.Start())
			_, _ = io.WriteString(stdin, opening)

			link := await("link")
			if c.click {
				response, err := http.PostForm(link, url.Values{"action": {"accept"}})
				testserver.Require(t, err)
				_ = response.Body.Close()
			} else {
				_ = stdin.Close()
			}
			// The lines end only when the server has gone, and nobody else holds its output.
			deployed := false
			for lines := bufio.NewScanner(stdout); lines.Scan(); {
				if !json.Valid(lines.Bytes()) || strings.Contains(lines.Text(), path.Base(link)) {
					t.Fatalf("the client got %q", lines.Text())
				}
				if strings.Contains(lines.Text(), `"id":2`) {
					deployed = strings.Contains(lines.Text(), `"deployed":true`)
					_ = stdin.Close()
				}
			}
			if err := server.Wait(); err != nil || deployed != c.click || await("input") != "" || strings.Contains(logged.String(), path.Base(link)) {
				t.Errorf("deployed is %v, the opener read %q, and the server ended with %v:\n%s", deployed, await("input"), err, &logged)
			}
			// The browser outlives the server, and can still print.
			for range 2 {
				_ = os.Remove(filepath.Join(dir, "alive"))
				testserver.Require(t, os.WriteFile(filepath.Join(dir, "ask"), nil, 0o644))
				await("alive")
			}
		})
	}
}

func TestTheModelAndTheLogAreToldOfAPageThatDoesNotOpen(t *testing.T) {
	for display, want := range map[string]string{"": "DISPLAY", ":0": "not fetched within 20 s"} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			testserver.Require(t, os.WriteFile(filepath.Join(dir, "xdg-open"), []byte("#!/bin/sh\n"), 0o755))
			server := exec.Command(os.Args[0])
			var logged strings.Builder
			server.Env, server.Stderr = []string{dirVariable + "=" + dir, "DISPLAY=" + display, "PATH=" + dir}, &logged
			session, err := mcp.NewClient(&mcp.Implementation{Name: "c", Version: "1"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
			testserver.Require(t, err)
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "deploy"})
			testserver.Require(t, errors.Join(err, session.Close()))
			for _, text := range []string{result.Content[0].(*mcp.TextContent).Text, logged.String()} {
				if !strings.Contains(text, want) || !strings.Contains(text, "client's entry") || strings.Contains(text, "http://") {
					t.Error(text)
				}
			}
		})
	}
}
