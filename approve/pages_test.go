package approve_test

import (
	"context"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/testkit/pagetest"
	"github.com/roundseal/roundseal/keys"
	"github.com/roundseal/roundseal/replay"
)

func newGuard(t *testing.T, config roundseal.Config) *roundseal.Guard {
	guard, err := roundseal.NewGuard(config)
	if err != nil {
		t.Fatal(err)
	}
	return guard
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", parts)
	}
	contains(t, err.Error(), parts...)
}

func TestBaseURLIsSecureAndPlain(t *testing.T) {
	for address, mend := range map[string]string{
		"": "full address", "/approve": "full address", "bank.example/approve": "full address", "https://:443": "full address",
		"http://bank.example": "must be https", "http://localhost.bank.example": "must be https", "http://0.0.0.0": "must be https", "ftp://localhost": "must be https",
		"https://u:s3cret@bank.example": "only a host", "https://bank.example/a?": "only a host", "https://bank.example/a#b": "only a host",
		"https://bank.example//a": "plainly", "https://bank.example/a/../b": "plainly",
	} {
		pages, err := approve.New(newGuard(t, roundseal.Config{}), approve.Options{BaseURL: address, SignIn: pagetest.SignIn})
		wantError(t, err, "BaseURL", mend)
		if lacks(t, err.Error(), "s3cret"); pages != nil {
			t.Errorf("%q gave pages", address)
		}
	}
	for address, prefix := range map[string]string{
		"https://bank.example": "https://bank.example/", "https://bank.example/a/b/": "https://bank.example/a/b/", "https://bank.example/a%20b": "https://bank.example/a%20b/",
		"http://localhost:8080/a": "http://localhost:8080/a/", "http://[::1]:1": "http://[::1]:1/",
	} {
		site := pagetest.New(t, approve.Options{BaseURL: address, SignIn: always(&roundseal.Principal{Issuer: pagetest.Issuer, Subject: caller})})
		link := site.Park(pagetest.Pause{}).Link
		url, _ := web.SiteOf(site.Lot).URL(link)
		shown := httptest.NewRecorder()
		site.Pages.ServeHTTP(shown, httptest.NewRequest("GET", url, nil))
		if url != prefix+link || len(link) != 26 || shown.Code != 200 {
			t.Errorf("%s gives %s, with status %d", address, url, shown.Code)
		}
	}
}

func TestNewAndLocalNameWhatIsMissing(t *testing.T) {
	_, err := approve.New(newGuard(t, roundseal.Config{}), approve.Options{})
	wantError(t, err, "BaseURL", "SignIn")
	claimsOnly := newGuard(t, roundseal.Config{Keys: keys.Ephemeral(), Audience: "a", Replay: struct{ replay.Store }{replay.NewMemory(0)}})
	for guard, want := range map[*roundseal.Guard]string{nil: "guard is nil", claimsOnly: "RecordStore"} {
		_, err = approve.New(guard, approve.Options{BaseURL: "https://bank.example", SignIn: pagetest.SignIn})
		wantError(t, err, want)
		_, err = approve.Local(guard, nil)
		wantError(t, err, want)
	}
}

func TestAServiceWithNoAudienceGoesByItsProgram(t *testing.T) {
	pages, _ := approve.New(newGuard(t, roundseal.Config{}), approve.Options{BaseURL: "https://bank.example", SignIn: always(&roundseal.Principal{Subject: caller})})
	shown := httptest.NewRecorder()
	pages.ServeHTTP(shown, httptest.NewRequest("GET", "/", nil))
	contains(t, shown.Body.String(), "<bdi>"+strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")+"</bdi></header>")
}

func TestNotifyIsTriedUntilItWorksAndThenNoMore(t *testing.T) {
	var told []approve.Request
	request := pagetest.New(t, approve.Options{Notify: func(_ context.Context, request approve.Request) error {
		switch told = append(told, request); len(told) {
		case 1:
			return errors.New("cannot send " + request.URL)
		case 2:
			panic(request.URL)
		}
		return nil
	}}).Park(pagetest.Pause{})
	for range 2 {
		err := request.Announce()
		wantError(t, err, "Options.Notify")
		lacks(t, err.Error(), request.Link)
	}
	if err := errors.Join(request.Announce(), request.Announce()); err != nil || len(told) != 3 {
		t.Fatalf("Notify ran %d times: %v", len(told), err)
	}
	if r := told[2]; r.URL != request.URL || r.Call.Target != "transfer" || r.Call.Principal.Subject != caller || r.Call.Token != "" {
		t.Errorf("Notify got %+v", r)
	}
}
