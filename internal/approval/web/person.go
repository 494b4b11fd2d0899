package web

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/text"
)

// signIn finds the person. If it returns false, the request has been answered.
func (x *exchange) signIn() bool {
	var person *roundseal.Principal
	w := &watchedWriter{ResponseWriter: x.w}
	err := Recovered(func() (err error) {
		person, err = x.SignIn(w, x.r)
		return err
	})
	switch {
	case w.written && err != nil:
		x.logFailure("Options.SignIn", err)
	case w.written:
	case err != nil:
		x.fail(signInFailed, "Options.SignIn", err)
	case person == nil:
		x.fail(nobody, "Options.SignIn", errors.New("it returned no person, and did not answer the request: send the browser to your sign-in page"))
	case person.Subject == "":
		x.fail(nobody, "Options.SignIn", errors.New("it returned a person with no subject"))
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

// admit reports whether the person may see and decide request. If not, the
// HTTP request has been answered.
func (x *exchange) admit(request *approval.Request, decision *parked.Decision) bool {
	isCaller := request.IsCaller(*x.person)
	if x.Allow == nil || !request.IsApproval() {
		if !isCaller {
			x.logMismatch(request)
			x.refuse(notYours)
		}
		return isCaller
	}
	var allowed bool
	err := Recovered(func() (err error) {
		allowed, err = x.Allow(x.r.Context(), request, *x.person)
		return err
	})
	if err != nil {
		x.fail(allowFailed, "Options.Allow", err)
		return false
	}
	if !allowed {
		x.log(slog.LevelInfo, "not allowed", "Options.Allow refused the person at an approval page",
			slog.Bool("is_caller", isCaller), slog.String("target", text.Printable(request.Target)))
		switch {
		case !isCaller:
			x.refuse(notYours)
		case decision == nil && !request.Expired():
			x.refuse(needsAnother)
		default:
			x.tellOutcome(request, decision)
		}
	}
	return allowed
}

// tellOutcome tells a caller who may not see their request what became of it.
func (x *exchange) tellOutcome(request *approval.Request, decision *parked.Decision) {
	outcome, pending := outcomeOf(request, decision, true)
	status, v := http.StatusOK, view{Outcome: &outcome, Account: x.account()}
	if pending {
		v.Next = &anchor{x.path(request.Link), "Check again"}
	}
	if decision == nil || decision.Accepted && decision.TakenAt.IsZero() {
		v.Facts = []fact{x.expiry(request)}
	}
	switch {
	case x.r.Method == http.MethodPost:
		status, v.Warning = http.StatusForbidden, "This request is not yours to answer, so the answer that you just sent was not used."
	case decision == nil:
		status = http.StatusGone
	}
	x.render(x.w, status, v)
}

// logMismatch says how the person differs from the caller, and names neither.
func (x *exchange) logMismatch(request *approval.Request) {
	caller := cmp.Or(request.Call().Principal, new(roundseal.Principal))
	attrs := []slog.Attr{slog.String("target", text.Printable(request.Target))}
	differs, hint := "subject", "if this is the same person, the bearer token and the sign-in name them differently, as with pairwise subjects: "+
		"make Options.Principal and SignIn use one claim that is the same in both"
	if caller.Issuer != x.person.Issuer {
		attrs = append(attrs, slog.String("caller_issuer", text.Printable(caller.Issuer)), slog.String("person_issuer", text.Printable(x.person.Issuer)))
		const sameIssuer = "make Options.Principal and SignIn return the same issuer, letter for letter"
		if caller.Subject == x.person.Subject {
			differs, hint = "issuer", sameIssuer
		} else {
			differs, hint = "issuer and subject", sameIssuer+"; "+hint
		}
	}
	x.log(slog.LevelWarn, "not yours", "the person at an approval page is not the caller",
		append(attrs, slog.String("differs", differs), slog.String("hint", hint))...)
}

// An account is who is signed in.
type account struct{ Name, SwitchURL string }

func (x *exchange) account() *account {
	if x.person == nil {
		return nil
	}
	return &account{oneLine(cmp.Or(x.visitor.Name, x.person.Subject)), x.visitor.SwitchURL}
}
