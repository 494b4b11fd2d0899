package oidc

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/text"
)

// After a sign-out, the session's cookie has this value until the next sign-in. The provider
// is then told to ask, or the next link would sign the same person in again unseen.
const signedOutMark, signedOutLife = "out", 30 * 24 * time.Hour

func (v *visit) signedOut() bool {
	cookie, err := v.r.Cookie(v.cookieName())
	return err == nil && cookie.Value == signedOutMark
}

// signOut signs the browser out even if the store is down, since the person may be about to walk away.
// It does not redirect, as a replica of an earlier release would then sign them in again.
func (v *visit) signOut() {
	if err := v.endSessions(); err != nil {
		v.log(slog.LevelError, "sign-out", "roundseal: a browser was signed out, but a copy of its cookie would work until that sign-in runs out",
			slog.String("error", text.Printable(err.Error())))
	}
	v.setCookie(v.cookieName(), signedOutMark, signedOutLife)
	_, _ = v.provider() // for the address of its sign-out, which the page can do without
	v.visitor.Tell(v.w, http.StatusOK, "You are signed out",
		"Your sign-in provider may still remember you. On a computer that others use, sign out there too.",
		append([]web.Anchor{{URL: v.address(switchPath), Text: "Sign in again"}}, v.signOutThere()...)...)
}

// signOutThere leads to the provider's own sign-out, if that is known.
func (v *visit) signOutThere() []web.Anchor {
	if p := v.found.Load(); p != nil && p.signOutThere != "" {
		return []web.Anchor{{URL: p.signOutThere, Text: "Sign out at your provider"}}
	}
	return nil
}
