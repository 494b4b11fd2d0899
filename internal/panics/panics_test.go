package panics_test

import (
	"regexp"
	"testing"

	"github.com/roundseal/roundseal/internal/panics"
)

func withAValue() (bool, error) { panic("a secret") }

func inTheRuntime() (bool, error) {
	var none map[string]bool
	none["a secret"] = true //nolint:staticcheck // it is meant to panic
	return true, nil
}

func TestAPanicIsAnErrorThatSaysWhereAndQuotesNoValue(t *testing.T) {
	for want, f := range map[string]func() (bool, error){
		`^Hook panicked in \S+\.withAValue \(panics_test.go:\d+\): string$`:                           withAValue,
		`^Hook panicked in \S+\.inTheRuntime \(panics_test.go:\d+\): assignment to entry in nil map$`: inTheRuntime,
	} {
		if got, err := panics.Call("Hook", f); got || err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("got %v, %v, want %s", got, err, want)
		}
	}
}
