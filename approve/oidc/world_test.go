package oidc_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve/oidc"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

const (
	baseURL = "https://bank.test/approve"
	link    = baseURL + "/the-Link_1"
	inbox   = baseURL + "/"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A world is a provider, two replicas that take turns, and a browser. It has
// neither sockets nor a real clock.
type world struct {
	*testing.T
	provider *mockProvider
	store    *watchedStore
	keys     keys.Provider
	replicas [2]http.Handler
	turn     int
	browser  *http.Client
	log      bytes.Buffer
	cookies  []*http.Cookie    // all that were set
	allowed  context.Context   // what Allow would have got last
	ways     map[string]string // the links of the last page of the sign-in's own, by their text
}

type watchedStore struct {
	*replay.Memory
	writes int
	down   bool
}

func (s *watchedStore) Get(ctx context.Context, id string) ([]byte, error) {
	if s.down {
		return nil, errors.New("down")
	}
	return s.Memory.Get(ctx, id)
}

func (s *watchedStore) Swap(ctx context.Context, id string, old, value []byte, ttl time.Duration) (bool, error) {
	if s.writes++; s.down {
		return false, errors.New("down")
	}
	return s.Memory.Swap(ctx, id, old, value, ttl)
}

func inWorld(t *testing.T, options oidc.Options, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, provider: newMockProvider(), store: &watchedStore{Memory: replay.NewMemory(0)}, keys: keys.Ephemeral()}
		w.deploy(options)
		w.browser = w.newBrowser()
		test(w)
		for _, secret := range append(w.provider.secrets, clientSecret, "the-Link", "subject-1", "@bank.test") {
			if strings.Contains(w.log.String(), secret) {
				t.Errorf("the log has %q:\n%s", secret, &w.log)
			}
		}
	})
}

func (w *world) deploy(options oidc.Options) {
	w.replicas = [2]http.Handler{w.newReplica(options), w.newReplica(options)}
}

// newReplica stands in for the pages: it says who is signed in.
func (w *world) newReplica(options oidc.Options) http.Handler {
	options.Issuer, options.ClientID, options.HTTPClient = issuer, clientID, &http.Client{Transport: w}
	if options.ClientSecret == "" {
		options.ClientSecret = clientSecret
	}
	signIn := must(oidc.New(options))
	guard := must(roundseal.NewGuard(roundseal.Config{Keys: w.keys, Replay: w.store, Audience: "bank", Logger: slog.New(slog.NewTextHandler(&w.log, nil))}))
	tell := func(rw http.ResponseWriter, status int, title, _ string, ways ...web.Anchor) {
		w.ways = map[string]string{}
		for _, way := range ways {
			w.ways[way.Text] = way.URL
		}
		http.Error(rw, title, status)
	}
	return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		v := &web.Visitor{Guard: guard, BaseURL: baseURL, Tell: tell}
		r = r.WithContext(web.WithVisitor(r.Context(), v))
		if person, err := signIn(rw, r); err != nil {
			tell(rw, http.StatusInternalServerError, fmt.Sprint(err, ", store: ", errors.Is(err, web.ErrStore)), "", web.TryAgain(v.RetryURL))
		} else if person != nil {
			w.allowed = r.Context()
			_, _ = fmt.Fprintf(rw, "%s by %s of %s, named %s.", r.Method, person.Subject, person.Issuer, v.Name)
		}
	})
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	switch r = r.Clone(r.Context()); r.URL.Host {
	case "id.test":
		w.provider.ServeHTTP(recorder, r)
	case "bank.test":
		w.turn++
		w.replicas[w.turn%2].ServeHTTP(recorder, r)
	default:
		w.Errorf("a request went to %s", r.URL)
	}
	response := recorder.Result()
	response.Request = r
	w.cookies = append(w.cookies, response.Cookies()...)
	return response, nil
}

// newBrowser gives up after ten redirects, which fails the test.
func (w *world) newBrowser() *http.Client {
	return &http.Client{Transport: w, Jar: must(cookiejar.New(nil))}
}

// A view is where a browser ended up.
type view struct {
	url, text string
	status    int
	header    http.Header
}

func (w *world) send(method, url string) view {
	w.Helper()
	response, err := w.browser.Do(must(http.NewRequest(method, url, nil)))
	if err != nil {
		w.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return view{response.Request.URL.String(), string(must(io.ReadAll(response.Body))), response.StatusCode, response.Header}
}

// step follows no redirect, and returns where it leads.
func (w *world) step(url string) string {
	w.browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	defer func() { w.browser.CheckRedirect = nil }()
	return w.send("GET", url).header.Get("Location")
}

func (w *world) sees(method, url, text string) view {
	w.Helper()
	got := w.send(method, url)
	if !strings.Contains(got.text, text) {
		w.Fatalf("%s %s: got %d %q, want %q; the log:\n%s", method, url, got.status, got.text, text, &w.log)
	}
	return got
}

// refused checks what the person and the log are told, and that nobody is signed in.
func (w *world) refused(url, title, logged string) {
	w.Helper()
	if got := w.sees("GET", url, title); got.status < 400 || got.header.Get("Refresh") != "" {
		w.Errorf("the refusal has status %d and the headers %v", got.status, got.header)
	}
	ways := w.ways
	if again := ways["Try again"]; again != link && again != inbox {
		w.Errorf("the refusal leads on to %v", ways)
	}
	w.logged(logged)
	w.sees("POST", link, "not recorded")
	w.ways = ways
}

func (w *world) logged(text string) {
	w.Helper()
	if !strings.Contains(w.log.String(), text) {
		w.Errorf("the log lacks %q:\n%s", text, &w.log)
	}
}
