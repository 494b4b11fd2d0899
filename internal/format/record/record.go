// Package record is the layout of a value that a guard keeps in a store:
//
//	record = 0x01, length of the wrapped key (4 bytes, big-endian), wrapped key, nonce, ciphertext, tag
//
// The value is AES-256-GCM under a fresh key. The guard's codec, which takes no
// large values, wraps only that key: as a token with no principal, whose continuation
// is the key as a string in standard base64. Both ciphers take the same [AAD].
//
// A record's id in the store is the [Digest] of the audience, its purpose and its own
// id. purposes.go lists those. Stored records must open in every later release, so
// any change needs a new first byte.
package record

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	version    = 1
	headerSize = 1 + 4
	keySize    = 32
)

// ErrUnreadable is the error for a record that is damaged or of another version.
var ErrUnreadable = errors.New("not a record that this release can read")

// IsLater reports whether a later release laid out record.
func IsLater(record []byte) bool { return len(record) > 0 && record[0] > version }

// Digest returns the base64url SHA-256 of parts, each written as its length in
// bytes, a colon and itself.
func Digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return base64.RawURLEncoding.EncodeToString(hash.Sum(nil))
}

// AAD names a record for both ciphers. A token's always holds a NUL and this
// never does, so neither opens as the other.
func AAD(purpose, storeID string) string {
	return "roundseal record 1 " + purpose + " " + storeID
}

// Seal returns the record for value. Wrap gets its fresh key.
func Seal(value []byte, aad string, wrap func(key []byte) (string, error)) ([]byte, error) {
	key := make([]byte, keySize)
	rand.Read(key)
	wrapped, err := wrap(key)
	if err != nil {
		return nil, err
	}
	aead, err := newAEAD(key)
	if err != nil {
		return nil, err
	}
	out := append(make([]byte, 0, headerSize+len(wrapped)+len(value)+aead.Overhead()), version)
	out = append(binary.BigEndian.AppendUint32(out, uint32(len(wrapped))), wrapped...)
	return aead.Seal(out, nil, value, []byte(aad)), nil
}

// Open is the inverse of [Seal]. Its error is unwrap's, or [ErrUnreadable].
func Open(record []byte, aad string, unwrap func(wrapped string) ([]byte, error)) ([]byte, error) {
	if len(record) < headerSize || record[0] != version {
		return nil, ErrUnreadable
	}
	size, rest := binary.BigEndian.Uint32(record[1:]), record[headerSize:]
	if uint64(size) > uint64(len(rest)) {
		return nil, ErrUnreadable
	}
	key, err := unwrap(string(rest[:size]))
	if err != nil {
		return nil, err
	}
	aead, err := newAEAD(key)
	if err != nil {
		return nil, ErrUnreadable
	}
	value, err := aead.Open(nil, nil, rest[size:], []byte(aad))
	if err != nil {
		return nil, ErrUnreadable
	}
	return value, nil
}

func newAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
