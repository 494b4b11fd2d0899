package main

import (
	"log"
	"os"
)

func Example() {
	if err := os.Setenv("ROUNDSEAL_KEYS", "UFVCTElDLVRFU1QtS0VZLU5PVC1TRUNSRVQtMDEuLi4="); err != nil {
		log.Fatal(err)
	}
	main()
	// Output:
	// alice, for transfer: {"quote":17}
	// bob, for transfer: roundseal: requestState rejected: unauthentic
	// alice, for delete: roundseal: requestState rejected: unauthentic
	// alice, once more: {"quote":17}
}
