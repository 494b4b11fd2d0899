package approval_test

import (
	"testing"
	"time"

	"github.com/roundseal/roundseal/internal/approval"
	"github.com/roundseal/roundseal/internal/format/parked"
)

func TestAClickGivesNoGrantOnceARevocationSinceMayBeForgotten(t *testing.T) {
	for age, want := range map[time.Duration]bool{23 * time.Hour: true, 25 * time.Hour: false} {
		if got := approval.MayGrant(parked.Grants{}, time.Now().Add(-age)); got != want {
			t.Errorf("a click that is %v old may give a grant: %t, want %t", age, got, want)
		}
	}
}
