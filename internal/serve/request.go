package serve

import (
	"net/http"
	"slices"

	"github.com/roundseal/roundseal"
)

// PrincipalOf returns the caller of a request that nobody verified: anonymous
// if it has no credentials, and otherwise nobody, whom the guard refuses. Taking
// it for anonymous would let every user resume every other's call.
func PrincipalOf(header http.Header) *roundseal.Principal {
	if len(header["Authorization"]) > 0 {
		return &roundseal.Principal{}
	}
	return nil
}

// CloneJSON returns a deep copy of decoded JSON, for a handler to edit. Values of
// other types are shared.
func CloneJSON(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return CloneObject(value)
	case []any:
		own := slices.Clone(value)
		for i, item := range own {
			own[i] = CloneJSON(item)
		}
		return own
	case []string:
		return slices.Clone(value)
	}
	return value
}

// CloneObject is [CloneJSON] for an object.
func CloneObject(object map[string]any) map[string]any {
	if object == nil {
		return nil
	}
	own := make(map[string]any, len(object))
	for name, member := range object {
		own[name] = CloneJSON(member)
	}
	return own
}
