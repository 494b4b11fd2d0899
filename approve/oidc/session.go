package oidc

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/format/record"
	"github.com/roundseal/roundseal/internal/storehint"
)

const (
	sessionLife = 15 * time.Minute
	maxSession  = 256 << 10

	// justNow is how long a missing session is a fault, and not a reason to sign
	// in. A record outlives its session by as much, so that the two are told apart.
	justNow = 30 * time.Second
)

// A session is a finished sign-in. It is a record of the guard's, because claims
// can outgrow a cookie, and because a key made from the client secret would let
// whoever knows that secret pose as anyone. The cookie only names it:
//
//	value = when it was set in Unix seconds, ".", 128 random bits
//
// Replicas of two releases share sessions, so this JSON may only gain optional
// members. Any other change needs a new purpose.
type session struct {
	Subject   string          `json:"subject"`
	Name      string          `json:"name"`
	Claims    json.RawMessage `json:"claims"`
	ExpiresAt time.Time       `json:"expires_at"`
}

// sessionID covers the terms of the sign-in, so that one made on laxer terms is
// not found.
func (v *visit) sessionID(cookie string) string {
	o := v.options
	terms := []string{cookie, v.visitor.BaseURL, o.Issuer, o.ClientID, o.SubjectClaim,
		strconv.FormatInt(o.MaxAge.Milliseconds(), 10), strings.Join(o.ACRValues, " ")}
	if o.ACRClaim != "acr" { // the default keeps the id that earlier releases use
		terms = append(terms, o.ACRClaim)
	}
	return record.Digest(terms...)
}

func (v *visit) keepSession(s *session) error {
	value, err := json.Marshal(s)
	if err != nil {
		return fmt.Errorf("oidc: %w", err)
	}
	if len(value) > maxSession {
		return because(notKept, "the person's claims take %d bytes, and %d fit: have the provider send only the groups that matter here", len(value), maxSession)
	}
	records, err := v.visitor.Guard.Records(record.SignIn)
	if err != nil {
		return err
	}
	if err := v.endSessions(); err != nil {
		return err
	}
	now := time.Now()
	cookie, life := strconv.FormatInt(now.Unix(), 10)+"."+rand.Text(), s.ExpiresAt.Sub(now)
	ctx := storehint.With(v.r.Context(), storehint.Hint{Caller: storehint.Caller(v.options.Issuer, s.Subject), Rank: storehint.SignIn})
	if _, _, err := records.Swap(ctx, v.sessionID(cookie), roundseal.Record{}, value, life+justNow); err != nil {
		return storeFailed("stored", err)
	}
	v.setCookie(v.cookieName(), cookie, life+time.Second)
	return nil
}

// endSessions ends what the browser was signed in with until now, so that a copy
// of its cookie is of no use. A store cannot delete, so a session that has run out
// takes its place.
func (v *visit) endSessions() error {
	records, err := v.visitor.Guard.Records(record.SignIn)
	if err != nil {
		return err
	}
	for _, cookie := range v.r.CookiesNamed(v.cookieName()) {
		id := v.sessionID(cookie.Value)
		found, err := records.Get(v.r.Context(), id)
		if err == nil && found.Value != nil {
			// A session is only ever changed by ending it, so a lost race is as good.
			_, _, err = records.Swap(v.r.Context(), id, found, []byte("{}"), justNow)
		}
		if err != nil {
			return storeFailed("ended", err)
		}
	}
	return nil
}

func storeFailed(verb string, err error) error {
	return fmt.Errorf("oidc: a sign-in could not be %s, as %w: %w", verb, web.ErrStore, err)
}

// currentSession returns nil if nobody is signed in.
func (v *visit) currentSession() (*session, error) {
	cookies := v.r.CookiesNamed(v.cookieName())
	if len(cookies) == 0 || v.signedOut() {
		return nil, nil
	}
	cookie := cookies[0]
	records, err := v.visitor.Guard.Records(record.SignIn)
	if err != nil {
		return nil, err
	}
	found, err := records.Get(v.r.Context(), v.sessionID(cookie.Value))
	if err != nil {
		return nil, storeFailed("read", err)
	}
	var s session
	if json.Unmarshal(found.Value, &s) == nil {
		if time.Now().Before(s.ExpiresAt) {
			return &s, nil
		}
		return nil, nil
	}
	seconds, _, _ := strings.Cut(cookie.Value, ".")
	if set, err := strconv.ParseInt(seconds, 10, 64); err == nil && time.Since(time.Unix(set, 0)).Abs() < justNow {
		v.dropCookie(cookie.Name)
		return nil, because(notKept.unproven(), "the browser names a sign-in of a moment ago that is not in the store: unless its cookie is made up, all replicas need the same Config.Keys, Config.Replay, Config.Audience and oidc.Options")
	}
	return nil, nil
}
