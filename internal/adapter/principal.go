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
	if len(header.Values("Authorization")) > 0 {
		return &roundseal.Principal{}
	}
	return nil
}

// HandlerHeader returns the header to give a handler. The caller is worked out
// afterwards, so it is a copy wherever an edit could hide who that is.
func HandlerHeader(header http.Header, ownPrincipal bool) http.Header {
	if ownPrincipal || header["Authorization"] != nil {
		return maps.Clone(header)
	}
	return header
}
