package adapter

import (
	"maps"
	"net/http"

	"github.com/roundseal/roundseal"
)

// PrincipalOf returns the caller of a request that nobody verified: anonymous
// if it has no credentials, and otherwise nobody, whom the guard refuses. Taking
// it for anonymous would let every user resume every other's call.
func PrincipalOf(header http.Header) *roundseal.Principal {
	if hasCredentials(header) {
		return &roundseal.Principal{}
	}
	return nil
}

// HandlerHeader returns the header to give a handler. The caller is worked out
// afterwards, so it is a copy wherever an edit could hide who that is.
func HandlerHeader(header http.Header, ownPrincipal bool) http.Header {
	if ownPrincipal || hasCredentials(header) {
		return maps.Clone(header)
	}
	return header
}

func hasCredentials(header http.Header) bool { return len(header["Authorization"]) > 0 }
