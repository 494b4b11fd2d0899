package deadline_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal/internal/deadline"
)

func TestALateAnswerIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		got, err := deadline.Enforce(ctx, func() (bool, error) { time.Sleep(time.Minute); return true, nil })
		if got || !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("%v, %v after %v", got, err, time.Since(start))
		}
		time.Sleep(time.Minute)
	})
}

func TestAPanicIsAnError(t *testing.T) {
	if got, err := deadline.Enforce(t.Context(), func() (bool, error) { panic("in a hook") }); got || err == nil {
		t.Error(got, err)
	}
}
