package keys_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/keys"
)

var secret = []byte("PUBLIC-TEST-KEY-NOT-SECRET-01...")

func newKey(t *testing.T, id string) keys.Key {
	t.Helper()
	key, err := keys.New(id, secret)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestNewChecksIDAndSecret(t *testing.T) {
	for _, tc := range []struct {
		id   string
		size int
		want string
	}{
		{"k", 32, ""},
		{strings.Repeat("鍵", 128), 32, ""},
		{strings.Repeat("🔑", 64), 32, ""},
		{strings.Repeat("🔑", 64) + "a", 32, "129 UTF-16"},
		{"", 32, "blank"},
		{" \t\u2003", 32, "blank"},
		{"a\xff", 32, "UTF-8"},
		{"k", 0, "has 0 bytes"},
		{"k", 16, "has 16 bytes"},
		{"k", 33, "has 33 bytes"},
	} {
		_, err := keys.New(tc.id, make([]byte, tc.size))
		if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("New(%q, %d bytes) = %v, want %q", tc.id, tc.size, err, tc.want)
		}
	}
}

func TestNewCopiesTheSecret(t *testing.T) {
	own := bytes.Clone(secret)
	key, _ := keys.New("k", own)
	clear(own)
	one, _ := keys.Static(key)
	other, _ := keys.Static(newKey(t, "k"))
	subkey, _ := keys.Derived(one).Current()
	same, _ := keys.Derived(other).Resolve(subkey.ID())
	if !opens(subkey, same) {
		t.Error("wiping the caller's slice changed the key")
	}
}

func opens(sealer, opener keys.Key) bool {
	_, err := opener.AEAD().Open(nil, nil, sealer.AEAD().Seal(nil, nil, []byte("x"), nil), nil)
	return err == nil
}

func TestNothingPrintsASecret(t *testing.T) {
	key := newKey(t, "k")
	static, _ := keys.Static(key)
	type holder struct {
		hidden any
		key    keys.Key
		Shown  any
	}
	var out bytes.Buffer
	for _, v := range []any{key, &key, key.AEAD(), static, keys.Derived(static)} {
		for _, v := range []any{v, holder{v, key, v}, &holder{v, key, v}} {
			for _, verb := range strings.Fields("%v %+v %#v %s %q %x %X %d %c %U") {
				fmt.Fprintf(&out, verb+"\n", v)
			}
			slog.New(slog.NewTextHandler(&out, nil)).Info("", "v", v)
			slog.New(slog.NewJSONHandler(&out, nil)).Info("", "v", v)
			_ = json.NewEncoder(&out).Encode(v)
		}
	}
	for _, spelling := range []string{
		"PUBLIC", hex.EncodeToString(secret[:6]), base64.StdEncoding.EncodeToString(secret[:6]),
		"80 85 66 76", "0x50, 0x55, 0x42",
		"1279415632", "1347764812", // the first word of an AES key schedule, in both byte orders
	} {
		if strings.Contains(strings.ToLower(out.String()), strings.ToLower(spelling)) {
			t.Errorf("the secret shows as %q", spelling)
		}
	}
}

func TestStatic(t *testing.T) {
	a, b := newKey(t, "a"), newKey(t, "b")
	provider, err := keys.Static(a, b)
	if err != nil {
		t.Fatal(err)
	}
	if current, _ := provider.Current(); current.ID() != "a" {
		t.Errorf("current key is %q", current.ID())
	}
	for id, want := range map[string]bool{"a": true, "b": true, "A": false, "": false} {
		if key, ok := provider.Resolve(id); ok != want || ok && key.ID() != id {
			t.Errorf("Resolve(%q) = %q, %v", id, key.ID(), ok)
		}
	}
	if _, err := keys.Static(a, b, newKey(t, "b")); err == nil || !strings.Contains(err.Error(), "duplicate") {
		t.Errorf("duplicate id: %v", err)
	}
	if _, err := keys.Static(a, keys.Key{}); err == nil || !strings.Contains(err.Error(), "zero Key") {
		t.Errorf("zero key: %v", err)
	}
}

func TestEphemeralKeysShareNothing(t *testing.T) {
	a, _ := keys.Ephemeral().Current()
	b, _ := keys.Ephemeral().Current()
	if a.ID() == b.ID() || opens(a, b) {
		t.Error("two ephemeral keys have the same id or secret")
	}
}
