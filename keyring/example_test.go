package keyring_test

import (
	"context"
	"fmt"
	"log"

	"github.com/roundseal/roundseal/keyring"
)

func ExampleParse() {
	// In a server, this is os.Getenv("ROUNDSEAL_KEYS").
	const variable = "UFVCTElDLVRFU1QtS0VZLU5PVC1TRUNSRVQtMDEuLi4="

	provider, err := keyring.Parse(variable)
	if err != nil {
		log.Fatal(err)
	}
	key, err := provider.Current() // a guard does this, given provider as Config.Keys
	fmt.Println(key.ID()[:16], err)

	_, err = keyring.Parse("")
	fmt.Println(err)
	// Output:
	// ca44e57466fcc3f2 <nil>
	// keyring: it is empty: check that the file or variable is set, or make a secret with `roundseal secret` or `openssl rand -base64 32`
}

func ExampleWatch() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	file, err := keyring.Watch(ctx, "../testdata/frozen/keyring.json", nil)
	if err != nil {
		log.Print(err)
		return
	}
	// Give file to a guard as Config.Keys, and put Err in a health check.
	fmt.Println(file.Err())
	// Output: <nil>
}
