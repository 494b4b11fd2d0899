//go:build unix

package wrap

import (
	"strings"
	"testing"
)

const (
	ada          = `{"action":"accept","content":{"name":"Ada"}}`
	firstBooking = `"booking 1 for Ada"`
)

var book, rebook = tool("book", `{"nights":2}`), tool("rebook", `{"nights":2}`)

func wantStateHidden(c *client) {
	c.t.Helper()
	if seen := strings.Contains(strings.Join(c.heard, ""), plainState); seen != (c.wraps == 0) {
		c.t.Errorf("with %d wraps, that the client saw the plain state is %t", c.wraps, seen)
	}
}

func TestAServersOwnPauseIsSealed(t *testing.T) {
	t.Parallel()
	madeUp := `"inputResponses":{"guest":` + ada + `}, "requestState":"the suite for nothing"`
	direct := start(t, command(hotel(t)))
	direct.discover(elicits)
	direct.call(book, madeUp).has("booking 1 for Ada: the suite for nothing")

	comparison{wrap: wrap(), server: hotel(t)}.play(t, func(c *client) {
		c.discover(elicits).has("2026-07-28")
		pause := c.call(book).has("Who is the guest?")
		c.aside(func() {
			c.call(book, madeUp).has(`"error"`)
			c.call(book, strings.Replace(madeUp, "the suite for nothing", plainState, 1)).has(`"error"`)
			c.call(tool("book", `{"nights":20}`), pause.answered(ada)).has(`"error"`)
		})
		c.call(book, pause.answered(ada)).has(firstBooking)
		c.aside(func() {
			c.call(book, pause.answered(ada)).has(firstBooking) // the kept result
			c.call(book, pause.answered(strings.Replace(ada, "Ada", "Eve", 1))).has(`"error"`)
		})
		wantStateHidden(c)
	})
}

func TestWrapsAskBeforeTheServerDoes(t *testing.T) {
	t.Parallel()
	for name, wraps := range map[string][]string{"one wrap": wrap(), "a wrap in a wrap": append(wrap(), wrap()...)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			comparison{wrap: wraps, server: hotel(t)}.play(t, func(c *client) {
				c.discover(elicits)
				c.aside(func() { c.call(rebook, c.call(rebook).answered(no)).has(refused, "declined") })
				pause := c.await(c.approve(rebook)).has("Who is the guest?")
				c.call(rebook, pause.answered(ada)).has(firstBooking)
				wantStateHidden(c)
			})
		})
	}
}

func TestAClientThatCannotAskGetsAPage(t *testing.T) {
	t.Parallel()
	direct := start(t, command(hotel(t)))
	direct.discover(elicits)
	want := direct.call(rebook, direct.call(rebook).answered(ada)).has(firstBooking)

	c := start(t, command(wrap(), hotel(t)))
	c.discover(`{}`)
	id := c.begin("tools/call", rebook)
	c.browser.submit(t, "nights", "", "accept")
	c.browser.submit(t, "Who is the guest?", "Ada", "accept")
	_, result, _ := strings.Cut(want.line, `"result":`)
	c.await(id).has(result)
	wantStateHidden(c)
}

func TestListSpeaksEitherProtocol(t *testing.T) {
	t.Parallel()
	for _, versions := range [][]string{nil, {"2026-07-28"}, {"2025-06-18"}} {
		wantListed(t, command(wrap("--list"), hotel(t, versions...)),
			"book allow the server says that it is not destructive", "rebook ask the server does not say", "2 tools")
	}
}
