package browser

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

var shots = flag.String("shots", os.Getenv("ROUNDSEAL_SCREENSHOTS"), "save a picture of every state in this `folder`")

// faults lists what axe finds, what sticks out sideways, and text that is cut off.
const faults = `axe.run({resultTypes: ["violations"]}).then(result => [
	...result.violations.map(v => v.id + ": " + v.nodes.map(n => n.html).join(" ")),
	...[...document.querySelectorAll("html, main, h1, h2, h3, p, dt, dd, li, pre")].filter(e => e.clientWidth > 1 && e.scrollWidth > e.clientWidth + 1).map(e => "too wide: " + e.outerHTML.slice(0, 80)),
])`

// inspect checks that the page has this heading, is accessible and fits the screen.
// Its pictures are saved under name.
func (b *tab) inspect(name, wantHeading string) {
	b.t.Helper()
	axe, err := os.ReadFile("testdata/node_modules/axe-core/axe.min.js")
	if err != nil {
		testserver.Require(b.t, fmt.Errorf("axe-core is %w: run npm ci in e2e/browser/testdata", testserver.ErrMissing))
	}
	if heading := eval[string](b, `document.querySelector("h1").innerText`); !strings.Contains(heading, wantHeading) {
		b.t.Errorf("the heading is %q", heading)
	}
	if !eval[bool](b, `document.styleSheets.length == 1 && document.activeElement == document.body && !performance.getEntriesByType("resource").length`) {
		b.t.Error("the style was refused, something has the focus, or something else was loaded")
	}
	eval[any](b, string(axe)+";null")
	for i, look := range []struct {
		width  int64
		scheme string
	}{{320, "dark"}, {900, "light"}, {375, "light"}, {900, "dark"}} {
		if i >= 2 && *shots == "" { // the first two have each layout and each set of colours
			break
		}
		b.look(look.width, look.scheme, 1)
		for _, fault := range eval[[]string](b, faults) {
			b.t.Errorf("%v: %s", look, fault)
		}
		if *shots != "" {
			b.save(filepath.Join(*shots, fmt.Sprintf("%s-%d-%s.png", name, look.width, look.scheme)))
		}
	}
}
