//go:build unix

package bench

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/testkit/rawclient"
	"github.com/roundseal/roundseal/replay"
)

// A desk is one replica with the gate, and by default pages and KeepResult. It is
// reached with no socket, so it also runs on a fake clock.
type desk struct {
	tb     testing.TB
	client *http.Client
	pages  *approve.Pages
	inbox  string
}

type deskOptions struct {
	sdk, scope              string
	site                    string // tells the requests of two desks on one store apart
	notify, noPages, unkept bool
	gate                    gate.Rule // gate.Destructive unless set
}

func newDesk(tb testing.TB, store replay.Store, o deskOptions) desk {
	keep := time.Hour
	if o.unkept {
		keep = 0
	}
	guard, options := guardOn(store, keep), approve.Options{
		BaseURL: "http://127.0.0.1/approve/" + o.site,
		Allow: func(_ context.Context, _ approve.Request, person roundseal.Principal) (bool, error) {
			return person == *bob, nil
		},
		SignIn: func(_ http.ResponseWriter, r *http.Request) (*roundseal.Principal, error) {
			return callerIn(r.Header), nil
		},
	}
	if o.notify {
		options.Notify = func(context.Context, approve.Request) error { return nil }
	}
	if o.gate == nil {
		o.gate = gate.Destructive
	}
	tools, mux := toolbox{sdk: o.sdk, guard: guard, gate: o.gate, scope: o.scope}, http.NewServeMux()
	if !o.noPages {
		tools.pages = must(approve.New(guard, options))
		mux.Handle("/approve/", tools.pages)
	}
	mux.Handle("/mcp", tools.serve())
	return desk{tb, &http.Client{Transport: direct{mux}}, tools.pages, strings.TrimSuffix(options.BaseURL, "/") + "/"}
}

// direct hands each request to a handler.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	d.ServeHTTP(recorder, r.Clone(r.Context()))
	return recorder.Result(), nil
}

// newPageCall returns a new call from a client that can show no question.
func newPageCall() rawclient.Request {
	call := newWipe()
	call.Capabilities = `{}`
	return call
}

func (d desk) send(ctx context.Context, call rawclient.Request) (rawclient.Response, error) {
	return rawclient.Send(ctx, d.client, "http://127.0.0.1/mcp", call)
}

func (d desk) exchange(call rawclient.Request) rawclient.Response {
	return must(d.send(d.tb.Context(), call))
}

// call returns what the model is told, which must have want in it.
func (d desk) call(call rawclient.Request, want string) string {
	d.tb.Helper()
	response := d.exchange(call)
	if !strings.Contains(response.Text(), want) {
		d.tb.Errorf("got %.300s, want %q", response.Body, want)
	}
	return response.Text()
}

const hasLink = "Show the user this link"

var links = regexp.MustCompile(`http://\S+`)

func (d desk) park(call rawclient.Request) (link string) {
	d.tb.Helper()
	return links.FindString(d.call(call, hasLink))
}

// click presses a button, and follows the redirect to a page that must have want in it.
func (d desk) click(user, link, button, want string) {
	d.tb.Helper()
	d.load(user, link, "action="+button, "<h1>"+want)
}

// load gets a page or, if there is a form, posts that. The page must have want in it.
func (d desk) load(user, url, form, want string) (page string) {
	d.tb.Helper()
	method := http.MethodGet
	if form != "" {
		method = http.MethodPost
	}
	request := must(http.NewRequestWithContext(d.tb.Context(), method, url, strings.NewReader(form)))
	request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Cookie": {"user=" + user}}
	response, err := d.client.Do(request)
	if err != nil {
		d.tb.Error(err)
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	if page = string(must(io.ReadAll(response.Body))); response.StatusCode != http.StatusOK || !strings.Contains(page, want) {
		d.tb.Errorf("the page has status %d, want 200 and %q", response.StatusCode, want)
	}
	return page
}

// approve takes a call through its page to its end.
func (d desk) approve(call rawclient.Request) {
	d.tb.Helper()
	d.click(call.User, d.park(call), "accept", "Approved")
	d.call(call, "done")
}
