package keys_test

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/roundseal/roundseal/keys"
)

type swappable struct{ keys.Provider }

func static(t *testing.T, current keys.Key, others ...keys.Key) keys.Provider {
	t.Helper()
	provider, err := keys.Static(current, others...)
	if err != nil {
		t.Fatal(err)
	}
	return provider
}

func TestDerivedFollowsTheFormat(t *testing.T) {
	subkey, err := keys.Derived(static(t, newKey(t, "a~b"))).Current()
	if err != nil {
		t.Fatal(err)
	}
	salt, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(subkey.ID(), "a~b~"))
	if err != nil || len(salt) != 16 {
		t.Fatalf("subkey id is %q", subkey.ID())
	}
	expected, _ := hkdf.Key(sha256.New, secret, salt, "roundseal subkey 1", 32)
	byHand, _ := keys.New("x", expected)
	elsewhere, ok := keys.Derived(static(t, newKey(t, "a~b"))).Resolve(subkey.ID())
	if !opens(subkey, byHand) || !ok || !opens(subkey, elsewhere) {
		t.Error("the subkey cannot be derived from its id")
	}
}

func TestDerivedResolve(t *testing.T) {
	salt := strings.Repeat("A", 22)
	exact := newKey(t, "root~"+salt)
	provider := keys.Derived(static(t, newKey(t, "root"), exact))
	if key, _ := provider.Resolve(exact.ID()); !opens(exact, key) {
		t.Error("an exact id did not win")
	}
	for id, want := range map[string]bool{
		"root":                           true,
		"root~B" + salt[1:]:              true,
		"other~" + salt:                  false,
		"root~" + salt[1:]:               false,
		"root~" + salt + "==":            false,
		"root~" + salt[1:] + "B":         false,
		"root~" + salt[2:] + "\r\n":      false,
		"root~B" + salt[1:] + "~" + salt: false,
		"~" + salt:                       false,
	} {
		if _, ok := provider.Resolve(id); ok != want {
			t.Errorf("Resolve(%q) = %v", id, ok)
		}
	}
}

func TestDerivedRootIDLimit(t *testing.T) {
	if _, err := keys.Derived(static(t, newKey(t, strings.Repeat("a", 105)))).Current(); err != nil {
		t.Error(err)
	}
	_, err := keys.Derived(static(t, newKey(t, strings.Repeat("a", 106)))).Current()
	if err == nil || !strings.Contains(err.Error(), "105") {
		t.Errorf("106 units: %v", err)
	}
}

func TestDerivedRenewsAtTheLimit(t *testing.T) {
	root := static(t, newKey(t, "root"))
	if limit := keys.SealLimit(keys.Derived(root)); limit != 1<<24 {
		t.Errorf("the limit is %d", limit)
	}
	provider := keys.DerivedWithLimit(root, 100)
	var mu sync.Mutex
	var wg sync.WaitGroup
	uses := map[string]int{}
	for range 16 {
		wg.Go(func() {
			for range 1000 {
				key, _ := provider.Current()
				mu.Lock()
				uses[key.ID()]++
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	for id, n := range uses {
		if _, ok := provider.Resolve(id); n != 100 || !ok {
			t.Errorf("subkey %q sealed %d times, resolves: %v", id, n, ok)
		}
	}
}

func TestDerivedFollowsItsRoot(t *testing.T) {
	root := &swappable{static(t, newKey(t, "old"))}
	provider := keys.Derived(root)
	old, _ := provider.Current()
	if _, ok := provider.Resolve(old.ID()); !ok {
		t.Fatal("a subkey does not resolve")
	}

	replaced, _ := keys.New("old", make([]byte, 32))
	root.Provider = static(t, replaced)
	if key, _ := provider.Resolve(old.ID()); opens(old, key) {
		t.Error("a subkey outlived its root's secret")
	}
	if key, _ := provider.Current(); key.ID() == old.ID() {
		t.Error("still sealing under the replaced secret")
	}

	root.Provider = static(t, newKey(t, "new"))
	if _, ok := provider.Resolve(old.ID()); ok {
		t.Error("a revoked root's subkey still resolves")
	}
	if key, _ := provider.Current(); !strings.HasPrefix(key.ID(), "new~") {
		t.Errorf("sealing under %q", key.ID())
	}
}

func TestInventedIDsLeaveMemoryFlat(t *testing.T) {
	provider := keys.Derived(static(t, newKey(t, "root")))
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	salt := make([]byte, 16)
	for i := range uint64(1_000_000) {
		binary.BigEndian.PutUint64(salt, i)
		if _, ok := provider.Resolve("root~" + base64.RawURLEncoding.EncodeToString(salt)); !ok {
			t.Fatal("a well-formed id did not resolve")
		}
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	if grown := int64(after.HeapAlloc) - int64(before.HeapAlloc); grown > 1<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	runtime.KeepAlive(provider)
}
