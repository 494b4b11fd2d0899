package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

var closeChromium = func() {}

func TestMain(m *testing.M) {
	defer func() { closeChromium() }()
	m.Run()
}

// chromium starts the one browser that all tests share.
var chromium = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, fmt.Errorf("chromium is %w: run apt-get install chromium", testserver.ErrMissing)
	}
	trusted, err := certificate()
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("lang", "en-US"),
		chromedp.Flag("ignore-certificate-errors-spki-list", keyPin(trusted)),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	closeChromium = func() {
		_ = chromedp.Cancel(ctx)
		stop()
	}
	return ctx, chromedp.Do(ctx)
})

type tab struct {
	t   *testing.T
	ctx context.Context
}

// newTab returns a tab that is signed in as the caller.
func newTab(t *testing.T) *tab {
	browser, err := chromium()
	testserver.Require(t, err)
	b := openTab(t, browser)
	b.signIn(pagetest.Caller)
	return b
}

// newPrivateTab returns a tab that shares no cookies with those so far.
func newPrivateTab(t *testing.T) *tab {
	browser, err := chromium()
	testserver.Require(t, err)
	return openTab(t, browser, chromedp.WithNewBrowserContext())
}

// openTab returns a tab that by default shares the cookies of parent.
func openTab(t *testing.T, parent context.Context, options ...chromedp.ContextOption) *tab {
	ctx, closeTab := chromedp.NewContext(parent, options...)
	t.Cleanup(closeTab)
	testserver.Require(t, chromedp.Do(ctx))
	return &tab{t, ctx}
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

func call[P, R any](b *tab, command cdp.Command[P, R], params P) R {
	b.t.Helper()
	return run(b, func(ctx context.Context, target *chromedp.Target) (R, error) {
		return cdp.Call(ctx, target, command, params)
	})
}

func eval[T any](b *tab, script string) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

// load does what leads to another page, and returns that page's status.
func (b *tab) load(steps ...chromedp.Action[chromedp.Void]) int64 {
	b.t.Helper()
	return run(b, func(ctx context.Context, _ *chromedp.Target) (*network.Response, error) {
		return chromedp.RunResponse(ctx, steps...)
	}).Status
}

func (b *tab) open(url string) {
	b.t.Helper()
	b.load(chromedp.Navigate(url))
}

func (b *tab) press(button string) int64 {
	b.t.Helper()
	return b.load(chromedp.Click(chromedp.CSS(`button[name=action][value=` + button + `]`)))
}

// outlastReload waits until the page after a click has stopped reloading itself.
func (b *tab) outlastReload() {
	b.t.Helper()
	if eval[bool](b, `!!document.querySelector(".waiting")`) {
		url := eval[string](b, "location.href")
		b.open(url + "/elsewhere")
		time.Sleep(approval.JustNow)
		b.open(url)
	}
}

func (b *tab) signIn(subject string) {
	call(b, network.SetCookie, network.SetCookieParams{Name: pagetest.Cookie, Value: subject, URL: "http://127.0.0.1/"})
}

func (b *tab) look(width int64, scheme string, scale float64) {
	b.do(chromedp.EmulateViewport(width, 480, chromedp.EmulateScale(scale)))
	call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
}

func (b *tab) wantText(parts ...string) {
	b.t.Helper()
	text := eval[string](b, "document.body.innerText")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

func (b *tab) save(path string) {
	b.t.Helper()
	if err := os.WriteFile(path, run(b, chromedp.FullScreenshot(100)), 0o644); err != nil {
		b.t.Fatal(err)
	}
}

func field(name string) chromedp.CSS { return chromedp.CSS(`[name="` + name + `"]`) }
