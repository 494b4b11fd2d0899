package keys

import (
	"crypto/rand"
	"fmt"
)

// A Provider says which key seals and which keys open. It is safe for
// concurrent use and answers from memory: both methods are on the path of
// a request.
type Provider interface {
	// Current returns the key to seal with. It is asked at every seal, so a
	// changing answer is live rotation.
	Current() (Key, error)

	// Resolve returns the key with this id. The id comes from a client and may
	// be anything. For an unknown or retired key it returns false.
	Resolve(id string) (Key, bool)
}

// Ephemeral returns a provider of one random key that exists nowhere else.
// Its tokens open neither on another replica nor after a restart. The key's
// id starts with "ephemeral-".
func Ephemeral() Provider {
	secret := make([]byte, secretSize)
	rand.Read(secret)
	key, err := New("ephemeral-"+rand.Text()[:16], secret)
	if err != nil {
		panic(err) // the id and the secret are valid by construction
	}
	return &static{current: key, byID: map[string]Key{key.id: key}}
}

// Static returns a provider that seals with current, and opens with current
// and the others. Ids must be unique.
func Static(current Key, others ...Key) (Provider, error) {
	byID := make(map[string]Key, 1+len(others))
	for i, key := range append([]Key{current}, others...) {
		if key.material == nil {
			return nil, fmt.Errorf("keys: key %d is the zero Key: make it with keys.New and check the error", i+1)
		}
		if _, taken := byID[key.id]; taken {
			return nil, fmt.Errorf("keys: duplicate id %q: give each key its own", key.id)
		}
		byID[key.id] = key
	}
	return &static{current: current, byID: byID}, nil
}

type static struct {
	current Key
	byID    map[string]Key
}

func (s *static) Current() (Key, error) { return s.current, nil }

func (s *static) Resolve(id string) (Key, bool) {
	key, ok := s.byID[id]
	return key, ok
}
