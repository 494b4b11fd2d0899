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

func (s *publicSite) signIn(x *exchange) bool {
	var person *roundseal.Principal
	w := &watchedWriter{ResponseWriter: x.w}
	err := recovered(func() (err error) {
		person, err = s.SignIn(w, x.r)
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

func (s *publicSite) admit(x *exchange, request *approval.Request) bool {
	isCaller := request.IsCaller(*x.person)
	if !request.OthersAnswer() {
		if !isCaller {
			x.logMismatch(request)
			x.refuse(notYours)
		}
		return isCaller
	}
	var allowed bool
	switch {
	case request.By() != parked.ByAllow && (isCaller || request.Caller.Subject == x.person.Subject): // whatever Allow would say
		if !isCaller { // more likely one issuer in two spellings than two people
			x.logMismatch(request)
		}
	case s.Allow == nil:
		x.fail(allowFailed, "Options.Allow", errors.New("it is not set, but another replica has asked for a second person: give all replicas the same options"))
		return false
	case request.Trimmed: // Allow cannot judge without the arguments, but it did accept whoever answered
		status, ok := x.status(request)
		if !ok {
			return false
		}
		if d := status.Decision; d != nil && d.Approver != nil {
			allowed = d.Approver.Issuer == x.person.Issuer && d.Approver.Subject == x.person.Subject
		}
	default:
		if err := recovered(func() (err error) {
			allowed, err = s.Allow(x.r.Context(), request, s.address(request.Link), *x.person)
			return err
		}); err != nil {
			x.fail(allowFailed, "Options.Allow", err)
			return false
		}
		if !allowed {
			x.log(slog.LevelInfo, "not allowed", "Options.Allow refused the person at an approval page",
				slog.Bool("is_caller", isCaller), slog.String("target", text.Printable(request.Target)))
		}
	}
	switch {
	case allowed:
	case isCaller:
		x.tellOutcome(request)
	default:
		x.refuse(notYours)
	}
	return allowed
}

// tellOutcome tells a caller who may not see their request what became of it.
func (x *exchange) tellOutcome(request *approval.Request) {
	status, ok := x.status(request)
	if !ok {
		return
	}
	if status.State == approval.Open {
		x.refuse(needsAnother)
		return
	}
	v := view{Account: x.account()}
	code := x.addOutcome(&v, request, status, x.onwardOf(request, status))
	if x.r.Method == http.MethodPost {
		code, v.Warning = http.StatusForbidden, "This request is not yours to answer, so the answer that you just sent was not used."
	}
	x.render(x.w, code, v)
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
	return &account{cmp.Or(x.visitor.Name, x.person.Subject), x.visitor.SwitchURL}
}
