//go:build unix

package wrap

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/programs"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// offline runs a line for a shell in dir, where npx finds the locked servers and fetches nothing.
func offline(t *testing.T, dir, line string) *exec.Cmd {
	t.Helper()
	installed, _, _ := strings.Cut(programs.NodeServer(t, "filesystem")[1], "/@modelcontextprotocol/")
	testserver.Require(t, os.Symlink(installed, filepath.Join(dir, "node_modules")))
	if _, err := exec.LookPath("npx"); err != nil {
		testserver.Require(t, fmt.Errorf("npx is %w: install npm", testserver.ErrMissing))
	}
	cmd := exec.Command("sh", "-c", "exec "+line)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"),
		"npm_config_offline=true", "npm_config_update_notifier=false", "npm_config_cache="+t.TempDir())
	return cmd
}

// parents returns the parent of each process that is alive.
func parents(t *testing.T) map[int]int {
	table, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	testserver.Require(t, err)
	all := map[int]int{}
	for row := range strings.Lines(string(table)) {
		var pid, parent int
		var state string
		if _, err := fmt.Sscan(row, &pid, &parent, &state); err == nil && state[0] != 'Z' {
			all[pid] = parent
		}
	}
	return all
}

func descendants(all map[int]int, of int) (found []int) {
	for pid, parent := range all {
		if parent == of {
			found = append(append(found, pid), descendants(all, pid)...)
		}
	}
	return found
}

func TestNoProcessIsLeftUnderNpx(t *testing.T) {
	t.Parallel()
	const terminated = 128 + int(syscall.SIGTERM)
	for _, ending := range []struct {
		name string
		end  func(*client) error
		code int
	}{
		{"the input ends", func(c *client) error { return c.in.Close() }, terminated},
		{"SIGTERM", func(c *client) error { return c.cmd.Process.Signal(syscall.SIGTERM) }, terminated},
		{"SIGKILL", func(c *client) error { return c.cmd.Process.Kill() }, -1},
	} {
		t.Run(ending.name, func(t *testing.T) {
			t.Parallel()
			c := start(t, offline(t, tempDir(t), "roundseal wrap -- npx -y @modelcontextprotocol/server-everything"))
			greetEverything(c)
			// With this under way, the end of its input does not end the server.
			c.begin("tools/call", tool("trigger-long-running-operation", `{"duration":%v,"steps":1}`, 3*patience.Seconds()))
			c.request("ping")
			family := descendants(parents(t), c.cmd.Process.Pid)
			if len(family) < 3 {
				t.Fatalf("wrap has started %v; want its guardian, npx and the server", family)
			}
			testserver.Require(t, ending.end(c))
			if code := c.wait(); code != ending.code {
				t.Errorf("the exit code is %d, want %d", code, ending.code)
			}
			eventually(t, fmt.Sprint("none is left of ", family), func() bool {
				alive := parents(t)
				return !slices.ContainsFunc(family, func(pid int) bool { return alive[pid] != 0 })
			})
		})
	}
}
