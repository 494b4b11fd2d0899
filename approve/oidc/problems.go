package oidc

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
)

// A problem is one way in which a sign-in ends on a page of its own. Only lapsed
// moves on by itself, and that follows a click, so no fault can make a loop.
type problem struct {
	reason        string // for the log
	level         slog.Level
	status        int
	mend          mend
	title, advice string
}

// A mend says which links a problem's page has.
type mend int

const (
	byRetry   mend = iota
	byAccount      // another account may do, or the same one signed in anew
	byInbox        // there is nothing to try again
)

const (
	undecided = "Nothing was decided. "
	tellOwner = "If this happens again, tell whoever runs this service. Its log has the cause."
)

var (
	noSuchPage = &problem{status: http.StatusNotFound, mend: byInbox,
		title: "This link is not known", advice: "Check that you copied the whole link, and nothing after it."}
	lapsed = &problem{status: http.StatusForbidden,
		title:  "Your answer was not recorded",
		advice: "Your sign-in ended before you answered. In a few seconds you will be taken to sign in and then back to the request, where you can answer again."}

	noAttempt = &problem{"no_cookie", slog.LevelWarn, http.StatusBadRequest, byRetry, "This sign-in cannot be finished",
		"It was finished already, took over ten minutes, or began in another program, such as your mail. Trying again usually mends that. If it leads back here, allow this site's cookies."}
	denied = &problem{"access_denied", slog.LevelInfo, http.StatusForbidden, byAccount, "You were not signed in",
		undecided + "The sign-in was canceled, or your account may not use this service."}
	stale = &problem{"auth_time", slog.LevelError, http.StatusForbidden, byAccount, "A fresh sign-in is needed",
		"Your sign-in provider did not confirm that you signed in just now. Sign out there, and try again. " + tellOwner}
	weak = &problem{"acr", slog.LevelWarn, http.StatusForbidden, byAccount, "A stronger sign-in is needed",
		"This service needs a stronger kind of sign-in than the one you used, such as one with a second factor. Use an account that has one, or set it up with your sign-in provider, sign out there, and try again."}
	noSubject = &problem{"subject_claim", slog.LevelError, http.StatusForbidden, byAccount, "Your account could not be identified",
		"Your sign-in provider did not send a detail that this service needs, or has not verified it, such as your email address. " + tellOwner}
	unverified = &problem{"id_token", slog.LevelError, http.StatusBadGateway, byRetry, "Your sign-in could not be verified",
		undecided + tellOwner}
	providerFailed = &problem{"provider", slog.LevelError, http.StatusBadGateway, byRetry, "Signing in is not possible right now",
		undecided + "The sign-in provider could not be reached, or reported an error. Try again in a moment. " + tellOwner}
	notKept = &problem{"session_lost", slog.LevelError, http.StatusServiceUnavailable, byRetry, "Your sign-in was not kept",
		undecided + tellOwner}
)

// unproven returns p as a warning, for a cause that anyone could have staged
// without signing in.
func (p problem) unproven() *problem {
	p.level = min(p.level, slog.LevelWarn)
	return &p
}

// errorCodes are those of RFC 6749 and OpenID Connect.
var errorCodes = []string{
	"invalid_request", "unauthorized_client", "access_denied", "unsupported_response_type", "invalid_scope", "server_error",
	"temporarily_unavailable", "invalid_client", "invalid_grant", "unsupported_grant_type",
	"interaction_required", "login_required", "account_selection_required", "consent_required", "invalid_request_uri",
	"invalid_request_object", "request_not_supported", "request_uri_not_supported", "registration_not_supported",
	"unmet_authentication_requirements",
}

// nameError keeps words that a stranger chose out of the log.
func nameError(code string) string {
	if slices.Contains(errorCodes, code) {
		return "the error " + code
	}
	return "no standard error"
}

// A fault is a problem with its cause.
type fault struct {
	*problem
	cause string // for the log, so it holds no code, token, link or subject
}

func (f fault) Error() string { return f.cause }

func because(p *problem, format string, args ...any) error {
	return fault{p, fmt.Sprintf(format, args...)}
}
