package browser

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

const clientID, clientSecret = "approval-pages", "a secret: 100% +random"

const stripTypes = "--experimental-strip-types"

// hasNode is also false for a Node that is too old to run TypeScript.
var hasNode = sync.OnceValue(func() bool { return exec.Command("node", stripTypes, "-e", "").Run() == nil })

// A provider is testdata/provider.mts behind an https proxy, which notes what reaches it.
type provider struct {
	issuer    string
	client    *http.Client
	exchanges atomic.Int32 // requests to the token endpoint
	lax       atomic.Bool  // it then never asks a person whom it remembers

	mu    sync.Mutex
	heard strings.Builder // the head of every request
}

// newProvider starts a provider on localhost, which to a browser is another site than 127.0.0.1.
func newProvider(t *testing.T, redirectURI string) *provider {
	if _, err := os.Stat("testdata/node_modules/oidc-provider"); err != nil || !hasNode() {
		testserver.Require(t, fmt.Errorf("oidc-provider is %w: install Node 22, and run npm ci in e2e/browser/testdata", testserver.ErrMissing))
	}
	p, routes := new(provider), http.NewServeMux()
	p.issuer, p.client = serveHTTPS(t, "localhost", routes)

	var complaints strings.Builder
	cmd := exec.Command("node", stripTypes, "testdata/provider.mts", p.issuer, clientID, clientSecret, redirectURI)
	cmd.Stderr = &complaints
	input, err := cmd.StdinPipe()
	testserver.Require(t, err)
	output, err := cmd.StdoutPipe()
	testserver.Require(t, err)
	testserver.Require(t, cmd.Start())
	t.Cleanup(func() {
		_ = input.Close()
		if err := cmd.Wait(); err != nil || t.Failed() {
			t.Logf("the provider ended with %v, and said:\n%s", err, &complaints)
		}
	})
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), "listening at "); ok {
			target, err := url.Parse(address)
			testserver.Require(t, err)
			routes.Handle("/", p.proxy(target))
			return p
		}
	}
	t.Fatal("the provider did not start")
	return nil
}

func (p *provider) proxy(target *url.URL) http.Handler {
	return &httputil.ReverseProxy{
		ErrorLog: log.New(io.Discard, "", 0), // a browser that hangs up is no news
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.SetXForwarded()
			if r.In.URL.Path == "/token" {
				p.exchanges.Add(1)
			}
			if query := r.In.URL.Query(); p.lax.Load() && r.In.URL.Path == "/auth" {
				query.Del("prompt")
				query.Set("max_age", "3600")
				r.Out.URL.RawQuery = query.Encode()
			}
			p.mu.Lock()
			defer p.mu.Unlock()
			fmt.Fprintln(&p.heard, r.In.Method, r.In.URL, r.In.Header)
		},
	}
}

// hasHeard reports whether text was in the address or a header of any request.
func (p *provider) hasHeard(text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Contains(p.heard.String(), text)
}
