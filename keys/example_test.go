package keys_test

import (
	"crypto/rand"
	"fmt"
	"log"
	"strings"

	"github.com/roundseal/roundseal/keys"
)

func Example() {
	secret := make([]byte, 32) // from your secret store, the same on every replica
	rand.Read(secret)

	key, err := keys.New("2026-12", secret)
	if err != nil {
		log.Fatal(err)
	}
	root, err := keys.Static(key)
	if err != nil {
		log.Fatal(err)
	}
	provider := keys.Derived(root) // for roundseal.Config.Keys

	subkey, _ := provider.Current()
	fmt.Println(strings.HasPrefix(subkey.ID(), "2026-12~"))
	// Output: true
}
