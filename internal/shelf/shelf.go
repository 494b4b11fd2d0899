// Package shelf is a guard's records for packages that the root imports, and the
// one way to change a record that others may be changing.
package shelf

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// Timeout bounds one step of store work, however many operations that takes.
const Timeout = 5 * time.Second

// A Record is a roundseal.Record.
type Record struct{ Value, Version []byte }

// A Shelf holds the records of one purpose.
type Shelf = source[Record]

type record interface {
	~struct{ Value, Version []byte }
}

type source[R record] interface {
	Get(ctx context.Context, id string) (R, error)
	Swap(ctx context.Context, id string, old R, value []byte, ttl time.Duration) (R, bool, error)
}

// An Opener fills in the shelf of each purpose. It fails if the store keeps no records.
type Opener func(shelves map[string]*Shelf) error

// Of returns the opener for a guard, given its method Records.
func Of[R record, S source[R]](records func(purpose string) (S, error)) Opener {
	return func(shelves map[string]*Shelf) error {
		for purpose, shelf := range shelves {
			opened, err := records(purpose)
			if err != nil {
				return err
			}
			*shelf = converted[R]{opened}
		}
		return nil
	}
}

type converted[R record] struct{ from source[R] }

func (c converted[R]) Get(ctx context.Context, id string) (Record, error) {
	stored, err := c.from.Get(ctx, id)
	return Record(stored), err
}

func (c converted[R]) Swap(ctx context.Context, id string, old Record, value []byte, ttl time.Duration) (Record, bool, error) {
	stored, ok, err := c.from.Swap(ctx, id, R(old), value, ttl)
	return Record(stored), ok, err
}

// A Change returns what is to replace a record, or a nil value to write nothing.
// It may be given its own write, if the store made that and then reported an error.
type Change func(old Record) (value []byte, ttl time.Duration, _ error)

// maxTries is more than enough, since each lost race is another's win.
const maxTries = 100

// Update replaces a record by what change makes of it, and returns the record as
// it then is. It starts over if another writer came between, and after the store's
// first error. A guess at the record saves a read if it is right, and may be nil.
func Update(ctx context.Context, shelf Shelf, id string, guess *Record, change Change) (Record, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	var failed error
	for try := range maxTries {
		var old Record
		var err error
		guessed := try == 0 && guess != nil
		if guessed {
			old = *guess
		} else {
			old, err = shelf.Get(ctx, id)
		}
		if err == nil {
			value, ttl, refusal := change(old)
			if value == nil || refusal != nil {
				if guessed { // which only a swap would have checked
					continue
				}
				return old, refusal
			}
			var stored bool
			if old, stored, err = shelf.Swap(ctx, id, old, value, max(ttl, time.Millisecond)); stored {
				return old, nil
			}
		}
		switch {
		case err != nil && failed != nil:
			return Record{}, failed
		case err != nil:
			failed = err
		case try > 0:
			time.Sleep(rand.N(time.Duration(try) * time.Millisecond))
		}
	}
	return Record{}, errors.New("roundseal: too many calls are changing one record at once")
}
