package shelf

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var errDown, errRefused = errors.New("the store is down"), errors.New("refused")

// A scripted shelf holds one record, whose version is its value. Each operation
// takes a millisecond, and the next word of the script says what else happens at it.
type scripted struct {
	mu     sync.Mutex
	value  []byte
	ttl    time.Duration
	script []string
	ops    []string
}

func (s *scripted) do(ctx context.Context, name string, effect func()) error {
	time.Sleep(time.Millisecond)
	s.mu.Lock()
	defer s.mu.Unlock()
	word := "ok"
	if len(s.ops) < len(s.script) {
		word = s.script[len(s.ops)]
	}
	s.ops = append(s.ops, name)
	switch word {
	case "stall":
		<-ctx.Done()
	case "down":
		return errDown
	case "lost": // only the reply is
		effect()
		return errDown
	case "rival":
		s.value = append(bytes.Clone(s.value), 'r')
	}
	if ctx.Err() == nil {
		effect()
	}
	return ctx.Err()
}

func (s *scripted) Get(ctx context.Context, _ string) (Record, error) {
	var r Record
	err := s.do(ctx, "get", func() { r = Record{s.value, s.value} })
	return r, err
}

func (s *scripted) Swap(ctx context.Context, _ string, old Record, value []byte, ttl time.Duration) (Record, bool, error) {
	swapped := false
	err := s.do(ctx, "swap", func() {
		if swapped = bytes.Equal(old.Version, s.value); swapped {
			s.value, s.ttl = value, ttl
		}
	})
	if err != nil || !swapped {
		return Record{}, false, err
	}
	return Record{value, value}, true, nil
}

// add appends a letter that is not there yet. It refuses a record with "!" in it.
func add(letter byte) Change {
	return func(old Record) ([]byte, time.Duration, error) {
		if bytes.Contains(old.Value, []byte("!")) {
			return []byte("not to be written"), 0, errRefused
		}
		if bytes.IndexByte(old.Value, letter) >= 0 {
			return nil, 0, nil
		}
		return append(bytes.Clone(old.Value), letter), 0, nil
	}
}

func TestUpdate(t *testing.T) {
	for name, c := range map[string]struct {
		stored, guess, script string
		ops, want             string
		err                   error
	}{
		"no guess":                      {stored: "a", ops: "get swap", want: "ax"},
		"a right guess saves a read":    {stored: "a", guess: "a", ops: "swap", want: "ax"},
		"a wrong guess is not written":  {stored: "a", guess: "b", ops: "swap get swap", want: "ax"},
		"a guess cannot say it is done": {stored: "a", guess: "x", ops: "get swap", want: "ax"},
		"a guess cannot refuse":         {stored: "a", guess: "!", ops: "get swap", want: "ax"},
		"nothing to write":              {stored: "x", ops: "get", want: "x"},
		"a refusal":                     {stored: "!", ops: "get", want: "!", err: errRefused},
		"a rival's write is kept":       {stored: "a", script: "ok rival", ops: "get swap get swap", want: "arx"},
		"one failed read":               {stored: "a", script: "down", ops: "get get swap", want: "ax"},
		"one failed swap":               {stored: "a", script: "ok down", ops: "get swap get swap", want: "ax"},
		"a lost reply is written once":  {stored: "a", script: "ok lost", ops: "get swap get", want: "ax"},
		"a second error ends it":        {stored: "a", script: "down ok down", ops: "get get swap", want: "a", err: errDown},
		"the first error is returned":   {stored: "a", script: "down stall", ops: "get get", want: "a", err: errDown},
		"a stall uses up the time":      {stored: "a", script: "ok stall", ops: "get swap get", want: "a", err: context.DeadlineExceeded},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, start := &scripted{value: []byte(c.stored), script: strings.Fields(c.script)}, time.Now()
				var guess *Record
				if c.guess != "" {
					guess = &Record{[]byte(c.guess), []byte(c.guess)}
				}
				got, err := Update(t.Context(), s, "id", guess, add('x'))
				if ops := strings.Join(s.ops, " "); !errors.Is(err, c.err) || string(s.value) != c.want || ops != c.ops {
					t.Errorf("%q, %v after %q; want %q, %v after %q", s.value, err, ops, c.want, c.err, c.ops)
				}
				if err == nil && string(got.Value) != c.want {
					t.Errorf("it returned %q, want %q", got.Value, c.want)
				}
				if c.want != c.stored && s.ttl <= 0 {
					t.Error("it wrote with no time to live, which a store refuses")
				}
				if took := time.Since(start); took > Timeout+10*time.Millisecond {
					t.Errorf("it took %v", took)
				}
			})
		})
	}
}

func TestUpdateLosesNoneOfManyWritersAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const letters = "abcdefghijklmnopqrstuvwxyz"
		s := new(scripted)
		var writers sync.WaitGroup
		for _, letter := range []byte(letters) {
			writers.Go(func() {
				if _, err := Update(t.Context(), s, "id", nil, add(letter)); err != nil {
					t.Error(err)
				}
			})
		}
		if writers.Wait(); len(s.value) != len(letters) {
			t.Errorf("the record is %q", s.value)
		}
	})
}

func TestUpdateGivesUpIfItAlwaysLoses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scripted{script: strings.Fields(strings.Repeat("ok rival ", 2*maxTries))}
		if _, err := Update(t.Context(), s, "id", nil, add('x')); err == nil || bytes.Contains(s.value, []byte("x")) {
			t.Errorf("%q, %v", s.value, err)
		}
	})
}
