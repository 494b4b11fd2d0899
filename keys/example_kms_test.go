package keys_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"sync/atomic"

	"github.com/roundseal/roundseal/keys"
)

// A dataKey is stored wrapped, and only the KMS can unwrap it.
type dataKey struct {
	id      string
	wrapped []byte
}

// kmsKeys answers from memory, so that no request waits for the KMS.
type kmsKeys struct {
	unwrap func(context.Context, []byte) ([]byte, error) // the KMS client's Decrypt
	loaded atomic.Pointer[keys.Provider]
}

func (k *kmsKeys) Current() (keys.Key, error)         { return (*k.loaded.Load()).Current() }
func (k *kmsKeys) Resolve(id string) (keys.Key, bool) { return (*k.loaded.Load()).Resolve(id) }

// load makes the first key seal and all of them open. Call it before NewGuard,
// and again to rotate. If it fails, the last keys stay in use.
func (k *kmsKeys) load(ctx context.Context, stored ...dataKey) error {
	if len(stored) == 0 {
		return errors.New("no data keys")
	}
	all := make([]keys.Key, len(stored))
	for i, data := range stored {
		secret, err := k.unwrap(ctx, data.wrapped)
		if err == nil {
			all[i], err = keys.New(data.id, secret)
		}
		if err != nil {
			return err
		}
	}
	provider, err := keys.Static(all[0], all[1:]...)
	if err == nil {
		k.loaded.Store(&provider)
	}
	return err
}

func ExampleProvider_kms() {
	// A stand-in for a KMS, with a wrapping key that never leaves it.
	random := func() []byte { return []byte(rand.Text() + rand.Text())[:32] }
	master, err := keys.New("master", random())
	if err != nil {
		log.Fatal(err)
	}
	generate := func(id string) dataKey { return dataKey{id, master.AEAD().Seal(nil, nil, random(), nil)} }
	source := &kmsKeys{unwrap: func(_ context.Context, wrapped []byte) ([]byte, error) {
		return master.AEAD().Open(nil, nil, wrapped, nil)
	}}

	ctx, january, february := context.Background(), generate("jan"), generate("feb")
	if err := source.load(ctx, january, february); err != nil {
		log.Fatal(err)
	}
	provider := keys.Derived(source) // for roundseal.Config.Keys
	before, _ := provider.Current()

	if err := source.load(ctx, february, january); err != nil {
		log.Fatal(err)
	}
	after, _ := provider.Current()
	_, stillOpens := provider.Resolve(before.ID())
	fmt.Println(before.ID()[:3], after.ID()[:3], stillOpens)
	// Output: jan feb true
}
