package serve

import (
	"strings"
	"testing"
)

// The limits are those that were read off the two clients, in a terminal of 80 by 24.
func TestWhatAScreenCuts(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	lines := func(n int) string { return strings.Repeat("a\n", n-1) + "a" }
	for _, c := range []struct{ client, whole, cut string }{
		{"claude-code", lines(4), lines(5)},
		{"claude-code", "a\n\n\na", "a\n\n\n\na"},
		{"claude-code", "a\n" + x(74), "a\n" + x(75)},
		{"claude-code", "a\n" + x(37) + " " + x(36), "a\n" + x(37) + " " + x(37)},
		{"claude-code", "a\n" + strings.Repeat("円", 37), "a\n" + strings.Repeat("円", 38)},
		{"claude-code", x(290), x(4*74 + 1)},
		{"claude-code", strings.Repeat(x(40)+" ", 4), strings.Repeat(x(40)+" ", 5)},
		{"codex-mcp-client", lines(17), lines(18)},
		{"codex-mcp-client", lines(16) + x(100), lines(17) + x(100)},
	} {
		if s := measured[c.client].screen; s.cuts(c.whole) || !s.cuts(c.cut) {
			t.Errorf("%s shows %q, and cuts %q", c.client, c.whole, c.cut)
		}
	}
}
