package keyring_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/keys"
)

// In base64 these have a "+" and a "/", which tell the alphabets apart.
var (
	secretA = []byte("\xfb\xff\xfePUBLIC-TEST-KEY-NOT-SECRET-A.")
	secretB = []byte("\xfb\xff\xfePUBLIC-TEST-KEY-NOT-SECRET-B.")
	bareA   = base64.StdEncoding.EncodeToString(secretA)
	bareB   = base64.StdEncoding.EncodeToString(secretB)
)

// In FIPS mode the generator seeds itself from the clock's jitter, and a synctest
// bubble has none.
func init() { _ = rand.Text() }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// jwk returns a key whose secret follows from its id. More members start with a comma.
func jwk(id, more string) string {
	secret := bytes.Repeat([]byte(id), 32)[:32]
	return fmt.Sprintf(`{"kty":"oct","kid":%q,"k":%q%s}`, id, base64.RawURLEncoding.EncodeToString(secret), more)
}

func jwks(jwks ...string) string { return `{"keys":[` + strings.Join(jwks, ",") + `]}` }

func sealerOf(provider keys.Provider) string {
	root, _, _ := strings.Cut(must(provider.Current()).ID(), "~")
	return root
}

func seal(provider keys.Provider) string {
	return must(roundseal.NewAEADCodec(provider).Seal(context.Background(), roundseal.State{}, "", nil))
}

func opens(provider keys.Provider, token string) bool {
	_, err := roundseal.NewAEADCodec(provider).Unseal(context.Background(), token, "", nil)
	return err == nil
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
