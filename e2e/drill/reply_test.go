//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/rawclient"
)

// Only an outcome that stays unknown is in the log, and is a reason to confirm again.
func TestAnOutcomeThatIsUnknownOnlyForNowIsWaitedFor(t *testing.T) {
	for text, want := range map[string]bool{
		"That call has no record yet, so its outcome is unknown for now.": true,
		"That call was started, but its outcome is unknown":               false,
	} {
		var reply rawclient.Response
		if err := json.Unmarshal(fmt.Appendf(nil, `{"result":{"isError":true,"content":[{"type":"text","text":%q}]}}`, text), &reply); err != nil {
			t.Fatal(err)
		}
		if comeBack(reply) != want {
			t.Errorf("coming back after %q should be %t", text, want)
		}
	}
}
