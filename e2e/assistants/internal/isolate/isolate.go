// Package isolate moves a test binary into namespaces of its own. There it has no
// network but loopback, and nothing that it starts outlives it.
package isolate

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

const insideVariable = "ROUNDSEAL_ISOLATED"

// failure is why Enter has left the process where it was.
var failure error

// Enter is for TestMain. It runs this program again in new namespaces, and exits
// as that does. It returns in the new process or, if there can be none, in this
// one, where [Check] then fails.
func Enter() {
	if os.Getenv(insideVariable) != "" {
		return
	}
	if output, err := inNamespaces("true").CombinedOutput(); err != nil {
		failure = fmt.Errorf("a way to make namespaces (Linux, unshare and ip) is %w: %w: %s", testserver.ErrMissing, err, output)
		return
	}
	again := inNamespaces(os.Args...)
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	runtime.LockOSThread() // the child's life is tied to the thread that starts it
	if err := again.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// inNamespaces leaves a shell as the first process, which reaps orphans.
func inNamespaces(command ...string) *exec.Cmd {
	cmd := exec.Command("unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child",
		"sh", "-c", `PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit $?`, "sh")
	cmd.Args = append(cmd.Args, command...)
	cmd.Env = append(os.Environ(), insideVariable+"=1")
	endWithParent(cmd)
	return cmd
}

// Check returns an error unless loopback is the only network interface.
func Check() error {
	if failure != nil {
		return failure
	}
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagLoopback == 0 {
			err = errors.Join(err, fmt.Errorf("the network namespace has the interface %s", each.Name))
		}
	}
	return err
}
