package bench

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/gorilla/securecookie"
	"github.com/tink-crypto/tink-go/v2/aead"
	"github.com/tink-crypto/tink-go/v2/keyset"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/keys"
)

// Every contender seals the same state, bound to the same operation and caller,
// with its keys and ciphers made once. It returns the continuation that came back.
type roundTrip func() []byte

const operation = "tools/call\x002026-07-28\x00transfer"

var (
	secret  = []byte("PUBLIC-TEST-KEY-NOT-SECRET-01...")
	alice   = &roundseal.Principal{Issuer: "https://idp.example", Subject: "alice"}
	binding = []byte(operation + "\x00" + alice.Issuer + "\x00" + alice.Subject)
	b64     = base64.RawURLEncoding
)

type payload struct {
	Continuation  json.RawMessage `json:"continuation"`
	Method        string          `json:"method"`
	Round         int             `json:"round"`
	ExpiresAtMs   int64           `json:"expiresAtMs"`
	ID            string          `json:"jti"`
	ArgumentsHash string          `json:"argumentsHash"`
}

func newPayload(size int) *payload {
	return &payload{variedJSON(size), "tools/call", 1, 4102444800000, "0123456789abcdefghijkl", "RBNvo1WzZ4oRRq0W9-hknpT7T8If536DEMBg9hyq_4o"}
}

func decode(plaintext []byte) []byte {
	var p payload
	check(json.Unmarshal(plaintext, &p))
	return p.Continuation
}

func staticKey() keys.Provider { return must(keys.Static(must(keys.New("2026-12-25", secret)))) }

func ours(provider keys.Provider, p *payload) roundTrip {
	ctx, codec := context.Background(), roundseal.NewAEADCodec(provider)
	state := roundseal.State{
		Continuation: p.Continuation, Method: p.Method, Round: p.Round,
		ExpiresAt: time.UnixMilli(p.ExpiresAtMs), ID: p.ID, ArgumentsHash: p.ArgumentsHash,
	}
	return func() []byte {
		return must(codec.Unseal(ctx, must(codec.Seal(ctx, state, operation, alice)), operation, alice)).Continuation
	}
}

// floor is AES-GCM, a nonce and base64 over the same plaintext, with no JSON.
func floor(p *payload) roundTrip {
	gcm, plaintext := must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(secret)))), must(json.Marshal(p))
	return func() []byte {
		sealed := must(b64.DecodeString(b64.EncodeToString(gcm.Seal(nil, nil, plaintext, binding))))
		return must(gcm.Open(nil, nil, sealed, binding))[len(`{"continuation":`):][:len(p.Continuation)]
	}
}

func tink(p *payload) roundTrip {
	primitive := must(aead.New(must(keyset.NewHandle(aead.AES256GCMKeyTemplate()))))
	return func() []byte {
		token := b64.EncodeToString(must(primitive.Encrypt(must(json.Marshal(p)), binding)))
		return decode(must(primitive.Decrypt(must(b64.DecodeString(token)), binding)))
	}
}

func cookie(p *payload) roundTrip {
	codec, name := securecookie.New(secret, secret).MaxLength(0).SetSerializer(securecookie.JSONEncoder{}), string(binding)
	return func() []byte {
		var back payload
		check(codec.Decode(name, must(codec.Encode(name, p)), &back))
		return back.Continuation
	}
}

// jwe uses the compact form, which has no additional data: the binding is a protected header.
func jwe(p *payload) roundTrip {
	encrypter := must(jose.NewEncrypter(jose.A256GCM, jose.Recipient{Algorithm: jose.DIRECT, Key: secret},
		new(jose.EncrypterOptions).WithHeader("bind", string(binding))))
	return func() []byte {
		token := must(must(encrypter.Encrypt(must(json.Marshal(p)))).CompactSerialize())
		parsed := must(jose.ParseEncryptedCompact(token, []jose.KeyAlgorithm{jose.DIRECT}, []jose.ContentEncryption{jose.A256GCM}))
		return decode(must(parsed.Decrypt(secret)))
	}
}
