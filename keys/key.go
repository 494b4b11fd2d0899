// Package keys holds the keys that seal tokens, and the providers that need no I/O.
//
// One process needs nothing from here: a guard makes its own [Ephemeral] key.
// Replicas share keys, most simply through package keyring. Use [Static] for
// secrets that you load yourself, and implement [Provider] to rotate them
// from a source of your own.
//
// Random nonces are safe for about 2^32 seals under one key, counted over all
// replicas. [Derived] puts that bound out of reach.
package keys

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/roundseal/roundseal/internal/text"
)

const (
	secretSize = 32
	maxIDUnits = 128
)

// A Key is an immutable AES-256 key with an id. It is safe to print or log:
// no formatter can reach its secret. The zero Key is not usable.
type Key struct {
	id       string
	material *material
}

// material keeps secrets in closures, the one place that reflection cannot
// read. A Format method would not do: fmt skips it in an unexported field.
type material struct {
	gcm    func() cipher.AEAD
	derive func(salt []byte) ([]byte, error)
}

// New returns a key for a copy of secret, which must be 32 random bytes.
//
// The id travels in every token, in the clear. It must be valid UTF-8, not
// blank, and at most 128 UTF-16 code units long.
func New(id string, secret []byte) (Key, error) {
	if err := checkID(id); err != nil {
		return Key{}, err
	}
	if len(secret) != secretSize {
		return Key{}, fmt.Errorf("keys: the secret has %d bytes: pass exactly %d random bytes, decoded from any base64 or hex", len(secret), secretSize)
	}
	secret = bytes.Clone(secret)
	block, err := aes.NewCipher(secret)
	if err != nil {
		return Key{}, fmt.Errorf("keys: %w", err)
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return Key{}, fmt.Errorf("keys: %w", err)
	}
	return Key{id: id, material: &material{
		gcm: func() cipher.AEAD { return gcm },
		derive: func(salt []byte) ([]byte, error) {
			return hkdf.Key(sha256.New, secret, salt, subkeyInfo, secretSize)
		},
	}}, nil
}

// checkID never quotes the id, which may be a secret in the wrong place.
func checkID(id string) error {
	switch {
	case !utf8.ValidString(id):
		return errors.New("keys: the id is not valid UTF-8: give the key a name in text")
	case strings.TrimSpace(id) == "":
		return errors.New("keys: the id is blank: give the key a name, such as the date")
	case text.Units(id) > maxIDUnits:
		return fmt.Errorf("keys: the id has %d UTF-16 code units: shorten it to %d", text.Units(id), maxIDUnits)
	}
	return nil
}

// ID returns the key's id.
func (k Key) ID() string { return k.id }

// AEAD returns the key's AES-256-GCM cipher, for use in a codec, or nil for
// the zero Key. It draws each nonce itself and puts it before the ciphertext,
// as [cipher.NewGCMWithRandomNonce] does, so pass it a nil nonce.
func (k Key) AEAD() cipher.AEAD {
	if k.material == nil {
		return nil
	}
	return k.material
}

func (m *material) NonceSize() int { return m.gcm().NonceSize() }
func (m *material) Overhead() int  { return m.gcm().Overhead() }

func (m *material) Seal(dst, nonce, plaintext, aad []byte) []byte {
	return m.gcm().Seal(dst, nonce, plaintext, aad)
}

func (m *material) Open(dst, nonce, ciphertext, aad []byte) ([]byte, error) {
	return m.gcm().Open(dst, nonce, ciphertext, aad)
}
