//go:build unix

package child

import (
	"bufio"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// stubborn starts a process that heeds neither its input nor SIGTERM, and prints its id.
const stubborn = `sh -c 'trap "" TERM; echo $$; exec sleep 30' & `

func isRunning(pid string) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

func TestNothingIsLeftBehind(t *testing.T) {
	for name, c := range map[string]struct {
		launcher string
		end      func(*Process)
		code     int
	}{
		"it ends with its input":  {"read line; exit 3", func(p *Process) { _ = p.Close() }, 3},
		"it ignores its input":    {"wait", func(p *Process) { _ = p.Close() }, 128 + 15},
		"a signal is passed on":   {"wait", func(p *Process) { p.Stop(syscall.SIGHUP) }, 128 + 1},
		"it ignores a signal too": {"wait", func(p *Process) { p.Stop(syscall.SIGWINCH) }, 128 + 9},
		"it crashes":              {"read line; kill -s SEGV $$", func(p *Process) { _, _ = io.WriteString(p, "\n") }, 128 + 11},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, err := Start("sh", "-c", "ulimit -c 0; "+stubborn+c.launcher)
			if err != nil {
				t.Fatal(err)
			}
			out := bufio.NewReader(p)
			line, _ := out.ReadString('\n')
			pid := strings.TrimSpace(line)
			if !isRunning(pid) {
				t.Fatalf("%q is not running", pid)
			}
			c.end(p)
			if _, err := io.ReadAll(out); err != nil { // it ends once all who could write have
				t.Error(err)
			}
			if code := p.Wait(); code != c.code {
				t.Errorf("the exit code is %d", code)
			}
			for tries := 0; isRunning(pid); tries++ {
				if time.Sleep(10 * time.Millisecond); tries == 200 {
					t.Fatal("it is still running")
				}
			}
		})
	}
}

func TestASlowReaderGetsTheLastLineAndIsNotHeldByAProcessThatLeftTheGroup(t *testing.T) {
	t.Parallel()
	p, err := Start("bash", "-c", "set -m; sleep 30 & echo $!")
	if err != nil {
		t.Fatal(err)
	}
	p.Wait()
	time.Sleep(afterExit + 100*time.Millisecond)
	out, _ := io.ReadAll(p)
	pid, err := strconv.Atoi(strings.TrimSpace(string(out)))
	if err != nil || !isRunning(strconv.Itoa(pid)) {
		t.Fatalf("%q is not running", out)
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
}
