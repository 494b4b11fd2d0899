package web

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
	"github.com/roundseal/roundseal/internal/text"
)

// A role is what a person may do with a request.
type role int

const (
	stranger role = iota // nothing
	follower             // it is their own, so they see its arguments and its state, but not the question
	answerer             // see all of it, and answer
)

func (s *publicSite) roleOf(ctx context.Context, x *exchange, request *approval.Request) (role, error) {
	isCaller := request.IsCaller(*x.person)
	if claim := x.aliasOfCaller(request); claim != "" {
		x.log(slog.LevelWarn, "two names", "the caller and the person at an approval page look like one person under two names, so Options.Allow may let them "+
			"approve their own call: have the token verifier and oidc.Options.SubjectClaim give the same subject", slog.String("callers_subject_is_in", claim))
	}
	var allowed bool
	switch {
	case !request.OthersAnswer():
		allowed = isCaller
	case x.barred(request): // whatever Allow would say
	case s.Allow == nil:
		return stranger, &failure{allowFailed, "Options.Allow", errors.New("it is not set, but another replica has asked for a second person: give all replicas the same options")}
	case request.Trimmed: // Allow cannot judge without the arguments, but it did accept whoever answered
		status, err := x.lot.Show(x.r.Context(), request)
		if err != nil {
			return stranger, err
		}
		if d := status.Decision; d != nil && d.Approver != nil && !d.Withdrawn {
			allowed = d.Approver.Issuer == x.person.Issuer && d.Approver.Subject == x.person.Subject
		}
	default:
		var err error
		if allowed, err = within(ctx, func() (bool, error) { return s.Allow(ctx, request, s.address(request.Link), *x.person) }); err != nil {
			return stranger, &failure{allowFailed, "Options.Allow", err}
		}
	}
	switch {
	case allowed:
		return answerer, nil
	case isCaller:
		return follower, nil
	}
	return stranger, nil
}

// barred reports whether request needs a second person, and the reader may be the first.
func (x *exchange) barred(request *approval.Request) bool {
	return request.By() != parked.ByAllow && (request.IsCaller(*x.person) || request.Caller.Subject == x.person.Subject || x.aliasOfCaller(request) != "")
}

// aliasOfCaller returns the claim of the reader's sign-in that has the caller's subject, if
// their own subject is another. People can edit some such claims, so that never allows anything.
func (x *exchange) aliasOfCaller(request *approval.Request) (claim string) {
	if request.Caller == nil || request.Caller.Subject == x.person.Subject {
		return ""
	}
	return x.visitor.Aliases[strings.ToLower(request.Caller.Subject)]
}

// admit returns the reader's role at a request's own page. It answers the HTTP request of a stranger.
func (x *exchange) admit(request *approval.Request) role {
	role, err := x.site.roleOf(x.r.Context(), x, request)
	switch {
	case err != nil:
		x.explain(err)
		return stranger
	case role == answerer:
	case request.OthersAnswer() && !x.barred(request):
		x.log(slog.LevelInfo, "not allowed", "Options.Allow refused the person at an approval page",
			slog.Bool("is_caller", role == follower), slog.String("target", text.Printable(request.Target)))
	case role == stranger: // with the caller's subject, that is more likely one issuer in two spellings than two people
		x.logMismatch(request)
	}
	if role == stranger {
		x.refuse(notYours)
	}
	return role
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
