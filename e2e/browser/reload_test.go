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
	for end := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		// This fails while the page is between two loads.
		if title, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.title")); strings.Contains(title, "the call failed") {
			return
		}
		if time.Now().After(end) {
			t.Fatal("the page never said that the call had failed")
		}
	}
}
