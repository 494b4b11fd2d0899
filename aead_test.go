package roundseal_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/keys"
)

func TestWhichCodecsOpenAToken(t *testing.T) {
	ephemeral := roundseal.NewAEADCodec(keys.Ephemeral())
	token := must(ephemeral.Seal(t.Context(), testState, "aad", alice))
	must(ephemeral.Unseal(t.Context(), token, "aad", alice))
	_, err := roundseal.NewAEADCodec(keys.Ephemeral()).Unseal(t.Context(), token, "aad", alice)
	wantReason(t, err, roundseal.ReasonUnknownKey)

	twin := roundseal.NewAEADCodec(must(keys.Static(must(keys.New("k", secret)))))
	for _, pair := range [][2]*roundseal.AEADCodec{{testCodec, twin}, {twin, testCodec}} {
		got, err := pair[1].Unseal(t.Context(), must(pair[0].Seal(t.Context(), testState, "aad", alice)), "aad", alice)
		if err != nil || !reflect.DeepEqual(got, testState) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestRotationUnderLoad(t *testing.T) {
	var ring []keys.Key
	for i := range 8 {
		ring = append(ring, must(keys.New(strconv.Itoa(i), fmt.Appendf(nil, "%32d", i))))
	}
	all := must(keys.Static(ring[0], ring[1:]...))
	var turn atomic.Int64
	codec := roundseal.NewAEADCodec(provider{
		current: func() (keys.Key, error) { return ring[turn.Add(1)%8], nil },
		resolve: func(id string) (keys.Key, bool) { return all.Resolve(id) },
	})
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			state := roundseal.State{Round: worker, Continuation: json.RawMessage(strconv.Itoa(worker))}
			for range 500 {
				got, err := codec.Unseal(t.Context(), must(codec.Seal(t.Context(), state, "", nil)), "", nil)
				if err != nil || !reflect.DeepEqual(got, state) {
					t.Errorf("got %+v, %v", got, err)
				}
			}
		})
	}
	wg.Wait()

	token := must(codec.Seal(t.Context(), testState, "", nil))
	all = must(keys.Static(ring[(turn.Load()+1)%8]))
	_, err := codec.Unseal(t.Context(), token, "", nil)
	wantReason(t, err, roundseal.ReasonUnknownKey)
}

func TestEveryEditIsRejected(t *testing.T) {
	for pad := range 3 { // each way that base64 can end
		token := must(testCodec.Seal(t.Context(), roundseal.State{ID: strings.Repeat("x", pad)}, "aad", alice))
		try := func(edited string) {
			if _, err := testCodec.Unseal(t.Context(), edited, "aad", alice); errors.Is(err, roundseal.ErrRejected) == (edited == token) {
				t.Fatalf("%q for %q: %v", edited, token, err)
			}
		}
		for i := range len(token) + 1 {
			try(token[:i])
			try(token[i:])
			try(token[:i] + token[min(i+1, len(token)):])
			for b := range 256 {
				try(token[:i] + string([]byte{byte(b)}) + token[i:])
				try(token[:i] + string([]byte{byte(b)}) + token[min(i+1, len(token)):])
			}
		}
	}
}

func TestBadShapeIsRejectedWithoutAllocating(t *testing.T) {
	nonce, tail := strings.Repeat("A", 16), strings.Repeat("A", 40)
	for _, token := range []string{
		"",
		"1.aw." + nonce + "." + strings.Repeat("A", 10<<20),
		"1.aw." + nonce + "." + strings.Repeat("A", 65536-21),
		"2.aw." + nonce + "." + tail,
		"1.aw." + nonce + tail,
		"1.aw." + nonce + "." + tail + ".",
		"1.." + nonce + "." + tail,
		"1." + strings.Repeat("A", 516) + "." + nonce + "." + tail,
		"1.aw." + nonce + "AAAA." + tail,
		"1." + tail + "." + nonce + ".AAAA",
	} {
		var err error
		allocations := testing.AllocsPerRun(10, func() { _, err = testCodec.Unseal(t.Context(), token, "aad", alice) })
		wantReason(t, err, roundseal.ReasonMalformed)
		if allocations != 0 {
			t.Errorf("%.30q: %v allocations", token, allocations)
		}
	}
}

func TestBrokenProviders(t *testing.T) {
	token := must(testCodec.Seal(t.Context(), testState, "", nil))
	for name, broken := range map[string]provider{
		"panics":   {func() (keys.Key, error) { panic("a secret") }, func(string) (keys.Key, bool) { panic("a secret") }},
		"zero key": {func() (keys.Key, error) { return keys.Key{}, nil }, func(string) (keys.Key, bool) { return keys.Key{}, true }},
		"says no":  {func() (keys.Key, error) { return testKey, errors.New("down") }, func(string) (keys.Key, bool) { return testKey, false }},
	} {
		codec := roundseal.NewAEADCodec(broken)
		_, sealErr := codec.Seal(t.Context(), testState, "", nil)
		_, err := codec.Unseal(t.Context(), token, "", nil)
		wantReason(t, err, roundseal.ReasonUnknownKey)
		if sealErr == nil || strings.Contains(fmt.Sprint(sealErr, err), "a secret") {
			t.Errorf("%s: %v; %v", name, sealErr, err)
		}
	}
}

func TestNilProviderPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	roundseal.NewAEADCodec(nil)
}

func TestSealStopsAtTheSizeLimit(t *testing.T) {
	longest := 0
	for size := 48_990; ; size++ {
		state := roundseal.State{Continuation: json.RawMessage(`"` + strings.Repeat("x", size) + `"`)}
		token, err := testCodec.Seal(t.Context(), state, "", nil)
		if err != nil {
			if !errors.Is(err, roundseal.ErrTooLarge) || longest != 65536 || !strings.Contains(err.Error(), "65537 characters are 1 over") {
				t.Errorf("after a token of %d characters: %v", longest, err)
			}
			return
		}
		must(testCodec.Unseal(t.Context(), token, "", nil))
		longest = len(token)
	}
}

func TestSealRefusesWhatWouldNotOpen(t *testing.T) {
	for _, state := range []roundseal.State{
		{Continuation: json.RawMessage(`{"private"`)},
		{Continuation: json.RawMessage(`"private","round":9`)},
		{Continuation: json.RawMessage(`"private"}`)},
		{Continuation: json.RawMessage("\"private\xff\"")},
		{Continuation: json.RawMessage(strings.Repeat("[", 10000) + strings.Repeat("]", 10000))},
		{Method: "\xff"}, {ID: "\xff"}, {ArgumentsHash: "\xff"},
	} {
		if _, err := testCodec.Seal(t.Context(), state, "", nil); err == nil || strings.Contains(err.Error(), "private") {
			t.Errorf("%.40s: %v", state.Continuation, err)
		}
	}
}

var badPlaintexts = []string{
	``, `[]`, `null`, `{`, `{}x`, `{"round":1,}`, `{"other":1}`, `{"Round":1}`, `{"round":1,"round":2}`,
	`{"round":1,"r\u006fund":2}`, `{"round":"1"}`, `{"round":1.5}`, `{"jti":1}`, `{"expiresAtMs":1e30}`, "{\"jti\":\"\xff\"}",
}

func TestAuthenticPlaintextMustFollowTheFormat(t *testing.T) {
	for _, plaintext := range badPlaintexts {
		_, err := testCodec.Unseal(t.Context(), sealPlaintext([]byte(plaintext)), "", nil)
		wantReason(t, err, roundseal.ReasonMalformed)
	}
	got, err := testCodec.Unseal(t.Context(), sealPlaintext([]byte(` {"jti":null, "r\u006fund":2, "method":"a\/b"} `)), "", nil)
	if want := (roundseal.State{Round: 2, Method: "a/b"}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestDistinctBindingsNeverShareAToken(t *testing.T) {
	type binding struct {
		aad       string
		principal *roundseal.Principal
	}
	pieces := []string{"", "\xff", "\xfe", "\ufffd", "\xe2\x82", "€", "\x001\x00a", "a"}
	var all []binding
	for _, a := range pieces {
		all = append(all, binding{a, nil})
		for _, b := range pieces {
			all = append(all, binding{"-", &roundseal.Principal{Issuer: a, Subject: b}},
				binding{"-", &roundseal.Principal{Subject: a, Client: b + "c"}})
		}
	}
	for i, sealer := range all {
		token := must(testCodec.Seal(t.Context(), testState, sealer.aad, sealer.principal))
		for j, opener := range all {
			if _, err := testCodec.Unseal(t.Context(), token, opener.aad, opener.principal); (err == nil) != (i == j) {
				t.Fatalf("sealed for %q %+q, opened for %q %+q: %v", sealer.aad, sealer.principal, opener.aad, opener.principal, err)
			}
		}
	}
}
