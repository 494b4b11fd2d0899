package roundseal_test

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/keys"
)

type vector struct {
	Name, KeyID, AAD, Plaintext, CipherAADHex, Token string
	Principal                                        *roundseal.Principal
}

type vectorFile struct {
	Keys           []struct{ ID, Hex string }
	Valid, Invalid []vector
}

func readJSON[T any](t testing.TB, path string) (v T) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile(path)), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

// codec seals with the named key and opens with all.
func (f vectorFile) codec(current string) (codec *roundseal.AEADCodec, secret []byte) {
	var sealing keys.Key
	var others []keys.Key
	for _, k := range f.Keys {
		if raw := must(hex.DecodeString(k.Hex)); k.ID == current {
			sealing, secret = must(keys.New(k.ID, raw)), raw
		} else {
			others = append(others, must(keys.New(k.ID, raw)))
		}
	}
	return roundseal.NewAEADCodec(must(keys.Static(sealing, others...))), secret
}

func stateOf(t *testing.T, plaintext []byte) roundseal.State {
	var fields struct {
		Continuation               json.RawMessage
		Method, JTI, ArgumentsHash string
		Round                      int
		ExpiresAtMs                int64
	}
	decoder := json.NewDecoder(strings.NewReader(string(plaintext)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&fields); err != nil {
		t.Fatal(err)
	}
	return roundseal.State{
		Continuation: fields.Continuation, Method: fields.Method, Round: fields.Round,
		ExpiresAt: time.UnixMilli(fields.ExpiresAtMs), ID: fields.JTI, ArgumentsHash: fields.ArgumentsHash,
	}
}

func TestJuneauVectors(t *testing.T) {
	file := readJSON[vectorFile](t, "testdata/tokens.json")
	if len(file.Valid) == 0 || len(file.Invalid) == 0 {
		t.Fatal("no vectors")
	}
	for _, v := range file.Valid {
		t.Run(v.Name, func(t *testing.T) {
			codec, secret := file.codec(v.KeyID)
			want := stateOf(t, []byte(v.Plaintext))
			got, err := codec.Unseal(t.Context(), v.Token, v.AAD, v.Principal)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("Juneau's token opens as %+v, %v, want %+v", got, err, want)
			}

			// The other direction, with the standard library and Juneau's own AAD.
			segments := strings.Split(must(codec.Seal(t.Context(), want, v.AAD, v.Principal)), ".")
			decode := func(i int) []byte { return must(base64.RawURLEncoding.DecodeString(segments[i])) }
			if len(segments) != 4 || segments[0] != "1" || string(decode(1)) != v.KeyID || len(decode(2)) != 12 {
				t.Fatalf("our token has the segments %q", segments)
			}
			gcm := must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(secret))))
			plaintext, err := gcm.Open(nil, nil, append(decode(2), decode(3)...), must(hex.DecodeString(v.CipherAADHex)))
			if err != nil || !reflect.DeepEqual(stateOf(t, plaintext), want) {
				t.Fatalf("our token opens as %s, %v", plaintext, err)
			}
		})
	}
	codec, _ := file.codec("k")
	for _, v := range file.Invalid {
		if _, err := codec.Unseal(t.Context(), v.Token, v.AAD, v.Principal); !errors.Is(err, roundseal.ErrRejected) {
			t.Errorf("%s: %v", v.Name, err)
		}
	}
}
