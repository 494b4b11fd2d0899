package keys

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/roundseal/roundseal/internal/text"
)

const (
	subkeyInfo     = "roundseal subkey 1"
	saltSize       = 16
	saltTextSize   = 22
	maxRootIDUnits = maxIDUnits - len("~") - saltTextSize
	sealsPerSubkey = 1 << 24
	cacheSlots     = 256
)

var saltEncoding = base64.RawURLEncoding.Strict()

// Derived returns a provider that seals under subkeys of root's current key,
// so that no key comes near the 2^32 seals that random nonces allow. It draws
// a new subkey after 2^24 seals, and when root returns another key. Replicas
// need no coordination: a subkey's id is enough to derive it again.
//
// It opens with root's own keys, and with any subkey of a key that root
// resolves at that moment. The id of a root that seals may have at most 105
// UTF-16 code units.
//
// Derived protects nothing once a root is stolen: the thief can derive every
// subkey. Juneau cannot open its tokens. It panics if root is nil.
func Derived(root Provider) Provider {
	if root == nil {
		panic("keys: Derived needs a root provider")
	}
	return &derived{root: root, limit: sealsPerSubkey, seed: maphash.MakeSeed()}
}

type derived struct {
	root    Provider
	limit   int64
	sealing atomic.Pointer[sealingSubkey]

	// A subkey takes the slot that its id hashes to. Invented ids can thus cost
	// a derivation, but no memory.
	seed  maphash.Seed
	cache [cacheSlots]atomic.Pointer[subkey]
}

type subkey struct{ root, key Key }

type sealingSubkey struct {
	subkey
	_     [64]byte // keeps the counter's writes off the cache line that all read
	seals atomic.Int64
}

func (d *derived) Current() (Key, error) {
	root, err := d.root.Current()
	if err != nil {
		return Key{}, err
	}
	for {
		old := d.sealing.Load()
		if old != nil && old.root == root && old.seals.Add(1) <= d.limit {
			return old.key, nil
		}
		salt := make([]byte, saltSize)
		rand.Read(salt)
		key, err := deriveSubkey(root, salt)
		if err != nil {
			return Key{}, err
		}
		fresh := &sealingSubkey{subkey: subkey{root: root, key: key}}
		fresh.seals.Store(1)
		if d.sealing.CompareAndSwap(old, fresh) {
			return key, nil
		}
	}
}

func (d *derived) Resolve(id string) (Key, bool) {
	if key, ok := d.root.Resolve(id); ok {
		return key, true
	}
	cut := strings.LastIndexByte(id, '~')
	if cut < 0 || len(id)-cut-1 != saltTextSize {
		return Key{}, false
	}
	// The root is asked every time, so that revoking it takes effect at once.
	root, ok := d.root.Resolve(id[:cut])
	if !ok {
		return Key{}, false
	}
	slot := &d.cache[maphash.String(d.seed, id)%cacheSlots]
	if cached := slot.Load(); cached != nil && cached.root == root && cached.key.id == id {
		return cached.key, true
	}
	salt, err := saltEncoding.DecodeString(id[cut+1:])
	if err != nil || len(salt) != saltSize {
		return Key{}, false
	}
	key, err := deriveSubkey(root, salt)
	if err != nil {
		return Key{}, false
	}
	slot.Store(&subkey{root: root, key: key})
	return key, true
}

func deriveSubkey(root Key, salt []byte) (Key, error) {
	if root.material == nil {
		return Key{}, errors.New("keys: the root provider returned the zero Key: make keys with keys.New")
	}
	if units := text.Units(root.id); units > maxRootIDUnits {
		return Key{}, fmt.Errorf("keys: the id has %d UTF-16 code units: shorten it to %d, to leave room for a subkey's", units, maxRootIDUnits)
	}
	secret, err := root.material.derive(salt)
	if err != nil {
		return Key{}, fmt.Errorf("keys: %w", err)
	}
	return New(root.id+"~"+saltEncoding.EncodeToString(salt), secret)
}
