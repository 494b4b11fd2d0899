package adapter

import (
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
