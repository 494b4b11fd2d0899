package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

func TestWrapWaitsOnEachKindOfStream(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		polled, shared bool
	}{"a socket each way": {}, "one that does not block": {polled: true}, "one socket for both": {shared: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pair := func() (ours, theirs *os.File) {
				ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
				testserver.Require(t, err)
				theirs = os.NewFile(uintptr(ends[1]), "theirs") // first, so that exec leaves its mode alone
				testserver.Require(t, syscall.SetNonblock(ends[1], c.polled))
				return os.NewFile(uintptr(ends[0]), "ours"), theirs
			}
			in, stdin := pair()
			out, stdout := in, stdin
			if !c.shared {
				out, stdout = pair()
			}
			wrap := exec.Command("roundseal", "wrap", "--", "cat")
			wrap.Stdin, wrap.Stdout = stdin, stdout
			testserver.Require(t, wrap.Start())
			t.Cleanup(func() { _, _, _ = in.Close(), out.Close(), wrap.Wait() })
			_, _ = stdin.Close(), stdout.Close()

			lines := bufio.NewReader(out)
			for _, size := range []int{1, 4 << 20} { // which is more than a socket holds
				line := fmt.Sprintf(`{"method":"echo","params":%q}`+"\n", strings.Repeat("x", size))
				_, _ = in.WriteString(line)
				time.Sleep(200 * time.Millisecond) // for wrap to find its input empty, and its output full
				if got, err := lines.ReadString('\n'); got != line {
					t.Fatalf("got %d of %d bytes: %v", len(got), len(line), err)
				}
			}
		})
	}
}
