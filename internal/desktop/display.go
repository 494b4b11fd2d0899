package desktop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// displayVariables are all that is taken from the user's session. The first two name a display.
var displayVariables = []string{
	"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE",
}

const sessionTimeout = 2 * time.Second

// A display is where a browser can show its window.
type display struct {
	exists    bool
	variables []string // that a browser needs for it, and this process lacks
}

// findDisplay asks the user's session if the client has passed on no display.
func findDisplay(ctx context.Context) (found display) {
	found.exists = os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "" || runtime.GOOS == "darwin" || runtime.GOOS == "windows"
	if found.exists {
		return found
	}
	ctx, cancel := context.WithTimeout(ctx, sessionTimeout)
	defer cancel()
	systemctl := exec.CommandContext(ctx, "systemctl", "--user", "show-environment")
	systemctl.WaitDelay = sessionTimeout
	if os.Getenv("XDG_RUNTIME_DIR") == "" { // by which it finds the session, and which such a client drops too
		systemctl.Env = append(os.Environ(), fmt.Sprint("XDG_RUNTIME_DIR=/run/user/", os.Getuid()))
	}
	session, _ := systemctl.Output() // no session is no display
	for line := range strings.SplitSeq(string(session), "\n") {
		name, value, _ := strings.Cut(line, "=")
		if quoted, ok := strings.CutPrefix(value, "$'"); ok { // as a value with a space is printed
			value = strings.TrimSuffix(quoted, "'")
		}
		if at := slices.Index(displayVariables, name); at >= 0 && value != "" && os.Getenv(name) == "" {
			found.exists, found.variables = found.exists || at < 2, append(found.variables, name+"="+value)
		}
	}
	return found
}
