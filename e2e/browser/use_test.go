package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func wantContent(t *testing.T, request *pagetest.Request, key, want string) {
	t.Helper()
	if decision := request.Decision(); decision == nil || string(decision.Contents[key]) != want {
		t.Errorf("the decision is %+v\nwant %s", decision, want)
	}
}

func TestAFormIsFilledInWithoutScripts(t *testing.T) {
	b, request := newTab(t), pagetest.New(t, approve.Options{}).Park(pagetest.Form(pagetest.EveryField))
	call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.open(request.URL)
	b.do(
		chromedp.SendKeys(field("name"), "Z"), // too short, which only the server checks
		chromedp.SendKeys(field("note"), "\rtwo\rlines"),
		chromedp.SendKeys(field("count"), "03"),
		chromedp.SetValue(field("rate"), ""),
		chromedp.Click(field("urgent")),
		chromedp.SendKeys(field("email"), "a@b.example"),
		chromedp.SetValue(field("day"), "2027-02-28"),
		chromedp.SetValue(field("when"), "2027-01-31T09:00"),
		chromedp.Click(chromedp.CSS("[name=size][value=s]")),
		chromedp.SendKeys(field("currency"), "J"),
		chromedp.Click(chromedp.CSS("[name=tell][value=text]")),
	)
	if status := b.press("accept"); status != 422 {
		t.Fatalf("status %d", status)
	}
	b.wantText("Enter text of 2 to 60 characters.", "In UTC")
	b.load(chromedp.SendKeys(field("name"), kb.End+"o"+kb.Enter)) // Enter submits a form, and does not decline it
	wantContent(t, request, "form", `{"count":3,"currency":"JPY","day":"2027-02-28","email":"a@b.example","name":"Zo","note":"\ntwo\nlines",`+
		`"rate":1.5,"size":"s","tell":["email","text"],"urgent":false,"when":"2027-01-31T09:00:00Z"}`)
}

func TestDefaultsPassThroughTheBrowserUnchanged(t *testing.T) {
	b, request := newTab(t), pagetest.New(t, approve.Options{}).Park(pagetest.Form(`{"required":["a","b","c","d","e","f","g"],"properties":{
		"a":{"type":"string","default":"\none\ntwo"},
		"b":{"type":"string","format":"date-time","default":"2027-01-31T10:00:05+01:00"},
		"c":{"type":"string","format":"date-time","default":"2027-01-31T09:00:00Z"},
		"d":{"type":"number","minimum":0.1,"default":0.25},
		"e":{"type":"integer","minimum":0.5,"default":2},
		"f":{"type":"boolean"},
		"g":{"type":"string","enum":["x\ny"," z "],"default":"x\ny"}}}`))
	b.open(request.URL)
	b.press("accept")
	wantContent(t, request, "form", `{"a":"\none\ntwo","b":"2027-01-31T09:00:05Z","c":"2027-01-31T09:00:00Z","d":0.25,"e":2,"f":false,"g":"x\ny"}`)
}

func TestAnInvalidFormCanBeDeclined(t *testing.T) {
	b, request := newTab(t), pagetest.New(t, approve.Options{}).Park(pagetest.Form(pagetest.EveryField))
	b.open(request.URL)
	b.do(chromedp.SendKeys(field("count"), "99"))
	b.press("decline")
	b.wantText("Declined")
}

func TestTheKeyboardApprovesOnlyOnTheButton(t *testing.T) {
	b, site := newTab(t), pagetest.New(t, approve.Options{})
	const countSubmits = `submits = 0; addEventListener("submit", e => { if (e.submitter.name) { submits++; e.preventDefault() } })`

	b.open(site.Park(several).URL)
	eval[any](b, countSubmits)
	b.do(chromedp.SendKeys(field("name"), "Z"+kb.Enter), chromedp.Focus(field("seat")), chromedp.KeyEvent(kb.Enter))
	if eval[int](b, "submits") != 0 || eval[string](b, "document.forms[0].elements.name.value") != "Z" {
		t.Error("Enter in a field answered a confirmation, or lost what was typed")
	}

	request := site.Park(pagetest.Pause{})
	b.open(request.URL)
	eval[any](b, countSubmits)
	b.do(chromedp.KeyEvent(kb.Enter + " "))
	if eval[int](b, "submits") != 0 {
		t.Error("a key answered a page that had just opened")
	}
	b.open(request.URL)
	b.load(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter)) // past the comment
	b.wantText("Approved")
	if b.load(chromedp.Reload()) != 200 || !request.Decision().Accepted {
		t.Error("Tab and Enter did not approve")
	}
}

func TestAnotherOriginCanNeitherAnswerNorFrameThePage(t *testing.T) {
	b, request := newTab(t), pagetest.New(t, approve.Options{}).Park(pagetest.Pause{})
	// Another port is the same site, so the browser sends the cookie.
	other := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><form method=post action=%q><button name=action value=accept>Go</button></form><iframe src=%[1]q></iframe>`, request.URL)
	})
	b.open(other)
	// A frame that was loaded would be in this page's process, and show its address.
	if frames := frameURLs(b); slices.Contains(frames, request.URL) || len(frames) != 1 {
		t.Errorf("the frames are %q", frames)
	}
	if status := b.press("accept"); status != 403 || request.Decision() != nil {
		t.Errorf("status %d, and the decision is %+v", status, request.Decision())
	}
}

func TestAnAnswerPassesAProxyThatRewritesHost(t *testing.T) {
	var behind atomic.Pointer[url.URL]
	proxy := serve(t, (&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(behind.Load()) }}).ServeHTTP)
	site := pagetest.New(t, approve.Options{BaseURL: proxy + "/approve"})
	behind.Store(&url.URL{Scheme: "http", Host: strings.Split(site.BaseURL, "/")[2]})
	b := newTab(t)
	b.open(proxy + "/approve/" + site.Park(pagetest.Pause{}).Link)
	b.press("accept")
	b.wantText("Approved")
	if at := run(b, chromedp.Location()); !strings.HasPrefix(at, proxy) {
		t.Errorf("the browser is at %s", at)
	}
}

// elsewhere is another origin, which shows the referrer that it gets.
func elsewhere(t *testing.T) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprintf(w, "elsewhere, from %q", r.Referer()) })
}

func TestALapsedSignInReachesItsProvider(t *testing.T) {
	provider := elsewhere(t)
	b, request := newTab(t), pagetest.New(t, approve.Options{SignIn: func(w http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
		if r.Method == http.MethodGet {
			return pagetest.SignIn(w, r)
		}
		http.Redirect(w, r, provider, http.StatusSeeOther)
		return nil, nil
	}}).Park(pagetest.Pause{})
	b.open(request.URL)
	b.press("accept")
	b.wantText(`elsewhere, from ""`)
	if request.Decision() != nil {
		t.Error("it was decided")
	}
}

func TestAVisitOpensInANewTabWithNoReferrer(t *testing.T) {
	referrers := make(chan string, 8)
	target := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/pay" {
			referrers <- r.Referer()
		}
	})
	b, request := newTab(t), pagetest.New(t, approve.Options{}).Park(pagetest.Pause{Questions: []parked.Question{{Key: "pay", Message: "Pay.", URL: target + "/pay"}}})
	b.open(request.URL)
	b.do(chromedp.Click(chromedp.CSS(".visit a")))
	if referrer := <-referrers; referrer != "" {
		t.Errorf("the referrer is %q", referrer)
	}
	call(b, page.BringToFront, cdp.Empty{})
	b.press("accept")
	b.wantText("Answered")
}

func frameURLs(b *tab) (urls []string) {
	for _, child := range call(b, page.GetFrameTree, cdp.Empty{}).FrameTree.ChildFrames {
		urls = append(urls, child.Frame.URL)
	}
	return urls
}
