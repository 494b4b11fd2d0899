package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/format/kept"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

func TestAPageFollowsItsCallWithNoClick(t *testing.T) {
	b, request := newTab(t), pagetest.New(t, approve.Options{}).Park(pagetest.Pause{})
	now := time.Now().UnixMilli()
	request.Ran(kept.Round{StartedAtMs: now, RenewedAtMs: now + 60_000})
	b.open(request.URL)
	b.wantText("now running")
	request.Ran(kept.Round{Ending: "failed", EndedAtMs: now})
	b.awaitTitle("the call failed")
}

// awaitTitle waits for the page to reload itself to this title.
func (b *tab) awaitTitle(part string) {
	b.t.Helper()
	b.awaitScript(fmt.Sprintf("document.title.includes(%q)", part))
}

// awaitScript waits for a page on which condition is true.
func (b *tab) awaitScript(condition string) {
	b.t.Helper()
	for end := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		// This fails while the page is between two loads.
		if met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition)); met {
			return
		}
		if time.Now().After(end) {
			b.t.Fatalf("no page came on which %s", condition)
		}
	}
}
