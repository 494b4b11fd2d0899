//go:build unix

package wrap

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// The ids of wrap's own requests, and of those that a script sends only through wrap, start so.
const ownPrefix, asidePrefix = `"roundseal-`, `"aside-`

// isWraps is true of a request of wrap's own, and of its cancellation.
func (m message) isWraps() bool {
	return m.Method != "" && (strings.HasPrefix(string(m.ID), ownPrefix) || strings.HasPrefix(string(m.Params.RequestID), ownPrefix))
}

// aside plays steps only through wrap. The server must get none of their lines.
func (c *client) aside(steps func()) {
	if c.wraps == 0 {
		return
	}
	was := c.isAside
	c.isAside = true
	steps()
	c.isAside = was
}

// A comparison is a server, with and without wrap before it.
type comparison struct {
	wrap, server []string
	random       *regexp.Regexp // what the server makes random, if anything
}

// play runs a script directly, and then through wrap. Apart from wrap's own questions and the
// script's asides, the client must hear the same. The server must get the same, apart from
// wrap's own listing of its tools.
func (p comparison) play(t *testing.T, script func(*client)) {
	t.Helper()
	direct := start(t, command(p.server))
	script(direct)
	direct.request("tools/list") // so that all before it has been read
	direct.stop()

	input := filepath.Join(t.TempDir(), "input")
	wrapped := start(t, command(p.wrap, []string{"sh", "-c", `tee "$0" | "$@"`, input}, p.server))
	script(wrapped)
	wrapped.request("tools/list")
	eventually(t, "tee has written the last line", func() bool { return strings.HasSuffix(contentOf(input), wrapped.sent[len(wrapped.sent)-1]) })
	wrapped.stop()

	heard := slices.DeleteFunc(slices.Clone(wrapped.heard), func(line string) bool {
		m := parse(t, line)
		return m.isWraps() || strings.HasPrefix(string(m.ID), asidePrefix)
	})
	p.wantSame(t, "the client heard", direct.heard, heard, func(line string) string {
		if state := parse(t, line).Result.RequestState; state != "" {
			return sorted(t, strings.Replace(line, state, "…", 1), "result")
		}
		return line
	})

	resumes := map[string]bool{} // by id
	for _, line := range wrapped.sent {
		if m := parse(t, line); m.Params.RequestState != "" {
			resumes[string(m.ID)] = true
		}
	}
	got := slices.DeleteFunc(slices.Collect(strings.Lines(contentOf(input))), func(line string) bool {
		m := parse(t, line)
		return m.isWraps() && m.Method == "tools/list"
	})
	p.wantSame(t, "the server got", direct.sent, got, func(line string) string {
		if resumes[string(parse(t, line).ID)] {
			return sorted(t, line, "params")
		}
		return line
	})
}

// sorted is for a line whose state wrap seals or opens. It writes that line anew, so the
// spaces and the order of the body's members are its own.
func sorted(t *testing.T, line, body string) string {
	var envelope, members map[string]json.RawMessage
	testserver.Require(t, json.Unmarshal([]byte(line), &envelope))
	testserver.Require(t, json.Unmarshal(envelope[body], &members))
	delete(envelope, body)
	return fmt.Sprintf("%s %s", envelope, members)
}

func (p comparison) wantSame(t *testing.T, what string, direct, wrapped []string, reduce func(line string) string) {
	t.Helper()
	mask := reduce
	if p.random != nil {
		mask = func(line string) string { return p.random.ReplaceAllString(reduce(line), "…") }
	}
	direct, wrapped = append(direct, ""), append(wrapped, "") // for the one that ends first
	for i := range min(len(direct), len(wrapped)) {
		if mask(direct[i]) != mask(wrapped[i]) {
			t.Errorf("as line %d, %s\ndirectly:     %.2000q\nthrough wrap: %.2000q", i+1, what, direct[i], wrapped[i])
			return
		}
	}
}
