package web

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/roundseal/roundseal"
)

// These end a sign-in that has failed.
var (
	nobody = &problem{status: http.StatusForbidden, outcome: outcome{locked, "You are not signed in",
		undecided + "Sign in to this service, and try again."}}
	signInFailed = &problem{status: http.StatusInternalServerError, outcome: outcome{trouble, "Signing in did not work",
		undecided + tryLater}}
	signInStoreDown = &problem{status: http.StatusServiceUnavailable, outcome: outcome{trouble, "This page cannot be loaded right now",
		undecided + "The fault is with this service, and not with your account. " + tryLater}}
)

func (s *publicSite) signIn(x *exchange) bool {
	var person *roundseal.Principal
	w := &watchedWriter{ResponseWriter: x.w}
	err := recovered(func() (err error) {
		person, err = s.SignIn(w, x.r)
		return err
	})
	fail := func(p *problem, culprit string, err error) {
		x.logFailure(culprit, err)
		again := TryAgain(cmp.Or(x.visitor.RetryURL, x.path(x.link()))) // with no link, that is the inbox
		x.render(x.w, p.status, view{Outcome: &p.outcome, Ways: []Anchor{again}})
	}
	switch {
	case w.written && err != nil:
		x.logFailure("Options.SignIn", err)
	case w.written:
	case errors.Is(err, ErrStore):
		fail(signInStoreDown, "the store", err)
	case err != nil:
		fail(signInFailed, "Options.SignIn", err)
	case person == nil:
		fail(nobody, "Options.SignIn", errors.New("it returned no person, and did not answer the request: send the browser to your sign-in page"))
	case person.Subject == "":
		fail(nobody, "Options.SignIn", errors.New("it returned a person with no subject"))
	default:
		x.person = new(*person)
	}
	return x.person != nil
}

// A watchedWriter tells whether SignIn has answered the request.
type watchedWriter struct {
	http.ResponseWriter
	written bool
}

func (w *watchedWriter) WriteHeader(status int) {
	w.written = true
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(body []byte) (int, error) {
	w.written = true
	return w.ResponseWriter.Write(body)
}

func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
