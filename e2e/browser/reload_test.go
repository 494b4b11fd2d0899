package browser

import (
	"strings"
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
	for end := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		// This fails while the page is between two loads.
		if title, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.title")); strings.Contains(title, part) {
			return
		}
		if time.Now().After(end) {
			b.t.Fatalf("the page never said %q", part)
		}
	}
}
