package desktop

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/roundseal/roundseal/internal/approval"
)

// textBrowsers would fetch the page, and show it to nobody.
var textBrowsers = []string{"www-browser", "lynx", "w3m", "links", "links2", "elinks"}

// openers returns the commands to try in turn, and why there are no more.
// By convention, BROWSER is a list like PATH.
func openers(address string, hasDisplay bool) (commands [][]string, err error) {
	for command := range strings.SplitSeq(os.Getenv("BROWSER"), string(os.PathListSeparator)) {
		words, unreadable := split(command, address)
		if err = errors.Join(err, unreadable); len(words) > 0 && !slices.Contains(textBrowsers, filepath.Base(words[0])) {
			commands = append(commands, words)
		}
	}
	if commands != nil || err != nil {
		return commands, err
	}
	return systemOpeners(address, hasDisplay)
}

// split reads a program's path, or words of which %s stands for the address. No
// shell is involved.
func split(command, address string) ([]string, error) {
	if installed(command) {
		return []string{command, address}, nil
	}
	if runtime.GOOS == "windows" { // where a backslash is part of a path
		command = strings.ReplaceAll(command, `\`, `\\`)
	}
	words, err := shlex.Split(command)
	if err != nil {
		return nil, fmt.Errorf("BROWSER has a command with an open quote or escape, perhaps because %q ends a command even in quotes", os.PathListSeparator)
	}
	if len(words) > 0 && !strings.Contains(command, "%s") {
		return append(words, address), nil
	}
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "%s", address)
	}
	return words, nil
}

func systemOpeners(address string, hasDisplay bool) (commands [][]string, _ error) {
	switch runtime.GOOS {
	case "darwin":
		return [][]string{{"open", address}}, nil
	case "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler", address}}, nil
	}
	addFirst := func(programs ...string) {
		if at := slices.IndexFunc(programs, installed); at >= 0 {
			commands = append(commands, []string{programs[at], address})
		}
	}
	addFirst("wslview", "explorer.exe") // WSL's, which need no display
	if hasDisplay {                     // without one, these fall back on a text browser
		addFirst("xdg-open", "x-www-browser")
	}
	switch {
	case commands != nil:
		return commands, nil
	case hasDisplay:
		return nil, errors.New("xdg-open is not on PATH")
	}
	return nil, approval.ErrNoDisplay
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
