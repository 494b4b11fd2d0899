//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// A browser is one person's Chromium. With ROUNDSEAL_SCREENSHOTS set to a
// directory, it saves there each page that a test looks at.
type browser struct {
	*testing.T
	tab context.Context
}

var shots atomic.Int64

func newBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		testserver.Require(t, fmt.Errorf("chromium is %w: install the package of that name", testserver.ErrMissing))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 8*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(800, 800), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	return (&browser{T: t, tab: ctx}).newTab()
}

func (b *browser) newTab() *browser {
	tab, cancel := chromedp.NewContext(b.tab)
	b.Cleanup(cancel)
	b.check(chromedp.Do(tab))
	return &browser{T: b.T, tab: tab}
}

func (b *browser) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// load does steps, and waits for the page that they lead to.
func (b *browser) load(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	_, err := chromedp.Call(b.tab, page.BringToFront, cdp.Empty{})
	b.check(err)
	_, err = chromedp.RunResponse(b.tab, steps...)
	b.check(err)
}

func (b *browser) open(link string) { b.Helper(); b.load(chromedp.Navigate(link)) }
func (b *browser) click(css string) { b.Helper(); b.load(chromedp.Click(chromedp.CSS(css))) }

func (b *browser) eval(expression string) string {
	b.Helper()
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[string](expression))
	b.check(err)
	return value
}

// signIn fills in the provider's form.
func (b *browser) signIn(account string) {
	b.Helper()
	b.sees("Username:")
	if referrer := b.eval("document.referrer"); referrer != "" {
		b.Errorf("the provider got the referrer %s", referrer)
	}
	b.load(chromedp.SendKeys(chromedp.CSS("#username"), account), chromedp.SendKeys(chromedp.CSS("#password"), password+"\n"))
}

func (b *browser) sees(texts ...string) {
	b.Helper()
	if dir := os.Getenv("ROUNDSEAL_SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
		b.check(err)
		b.check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%03d.png", b.Name(), shots.Add(1))), picture, 0o644))
	}
	shown := b.eval("document.body.innerText")
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.Fatalf("the page lacks %q:\n%s", text, shown)
		}
	}
}

func (b *browser) isAt(link string) {
	b.Helper()
	if at := b.eval("location.href"); at != link {
		b.Fatalf("the browser is at %s, want %s", at, link)
	}
}

// offers checks the values of the page's fields of that name.
func (b *browser) offers(name string, want ...string) {
	b.Helper()
	if got := b.eval(fmt.Sprintf(`[...document.getElementsByName(%q)].map(e => e.value).join()`, name)); got != strings.Join(want, ",") {
		b.Fatalf("the page offers %q as %s, want %q:\n%s", got, name, want, b.eval("document.body.innerText"))
	}
}

// answerInInbox ticks the first request, writes the comment, and presses the button.
func (b *browser) answerInInbox(button, comment string) {
	b.Helper()
	b.check(chromedp.Do(b.tab, chromedp.Click(chromedp.CSS(`[name="request"]`))))
	b.eval(fmt.Sprintf(`document.querySelector('[name="comment"]').value = %q`, comment))
	b.click(button)
}

// isOpen checks that the request on the page can still be answered.
func (b *browser) isOpen() {
	b.Helper()
	if buttons := b.eval(`[...document.querySelectorAll("button")].map(b => b.value).join()`); !strings.HasPrefix(buttons, "accept,decline") {
		b.Fatalf("the page has the buttons %q:\n%s", buttons, b.eval("document.body.innerText"))
	}
}
