package relay

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/format/arghash"
)

// The server must get the call that was judged. So a client's line that another parser
// could read differently is not passed on. No error here quotes the line.

var (
	envelopeNames = byFolded("jsonrpc", "id", "method", "params", "result", "error")
	callMethods   = byFolded(slices.Collect(maps.Keys(targets))...)
	callNames     = byFolded("name", "uri", "arguments", "task", "_meta", "requestState", "inputResponses")
)

func byFolded(names ...string) map[string]string {
	exact := map[string]string{}
	for _, name := range names {
		exact[arghash.FoldName(name)] = name
	}
	return exact
}

// check returns why a client's message is not passed on, or nil.
func (m *message) check() error {
	switch {
	case bytes.IndexByte(withoutEnd(m.line), '\r') >= 0:
		return errors.New("it has a carriage return before its end, at which some servers split a line")
	case m.err != nil:
		return m.err
	case !utf8.Valid(m.line):
		return errors.New("it is not UTF-8")
	}
	if err := checkNames(m.object, envelopeNames); err != nil {
		return err
	}
	if m.has("method") && (!isString(m.get("method")) || !isPlain(m.method)) {
		return errors.New("its method is not a plain string")
	}
	switch exact, isCall := callMethods[arghash.FoldName(m.method)]; {
	case !isCall:
		return nil
	case m.method != exact:
		return fmt.Errorf("it spells %q in another way", exact)
	}
	return m.checkCall()
}

func (m *message) checkCall() error {
	params, target := m.child("params"), targets[m.method]
	if err := checkNames(params, callNames); err != nil {
		return err
	}
	switch {
	case m.key == "":
		return errors.New("it is a call, and has no id that is a string or an integer")
	case !isString(params.get(target)), target == "name" && !isPlain(params.text(target)):
		return fmt.Errorf("its params have no %q that is a plain string", target)
	case params.has("requestState") && !isString(params.get("requestState")):
		return errors.New(`its "requestState" is not a string`)
	}
	return nil
}

// checkNames is for the direct members of an object. Go's encoding/json ignores case, and
// Python's pydantic can take request_state for requestState.
func checkNames(members object, protocol map[string]string) error {
	seen := make(map[string]bool, len(members))
	for _, m := range members {
		folded := arghash.FoldName(m.name)
		exact, known := protocol[folded]
		if !known {
			exact, known = protocol[strings.ReplaceAll(folded, "_", "")]
		}
		switch {
		case known && m.name != exact:
			return fmt.Errorf("it spells %q in another way", exact)
		case seen[folded]:
			return errors.New("it has two names that differ at most in case")
		case m.name == "__proto__":
			return errors.New(`it has the name "__proto__", whose members a JavaScript server can take for those around it`)
		case !isPlain(m.name):
			return errors.New("it has a name that is not a plain string")
		}
		seen[folded] = true
	}
	return nil
}

// isPlain is false where a parser could end a name early, or drop a part of it.
func isPlain(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError })
}
