// Package storehint is what a guard and this module's stores tell each other in
// contexts and errors, because the stores' methods are fixed. Above all, it tells the
// memory store whose write it is and how much it matters, to share out its room.
package storehint

import (
	"context"
	"errors"
)

// ErrShare matches the error for a caller that has used up its share of a store.
var ErrShare = errors.New("this caller has used up its share of the memory store")

// ErrNoRoom matches the error for a record that is too large for the room that is left.
var ErrNoRoom = errors.New("the memory store is too full for this record")

// ErrRefused matches the error of a Check that reached the server, and found a command missing.
var ErrRefused = errors.New("the server refuses a command")

type recordsKey struct{}

// AskAboutRecords returns a context under which a store's Check also tries what only records need.
func AskAboutRecords(ctx context.Context) context.Context {
	return context.WithValue(ctx, recordsKey{}, true)
}

// AsksAboutRecords reports whether ctx is from [AskAboutRecords].
func AsksAboutRecords(ctx context.Context) bool { return ctx.Value(recordsKey{}) != nil }

// A Hint describes one write. The zero Hint may use all the room there is.
type Hint struct {
	// Caller is the same for all writes of one issuer and subject, and differs
	// for others. It is empty for the anonymous caller.
	Caller string
	Rank   Rank
}

// A Rank says which records give way first when room runs out.
type Rank int

// The ranks, from the last to be refused to the first.
const (
	Vital      Rank = iota // small, and needed by a page that is already open
	SignIn                 // a person's session, which an open page needs too, but which they can make at will
	NewPage                // the request behind a new page
	Expendable             // a kept reply and its bookkeeping
)

type contextKey struct{}

// With returns a context that carries hint.
func With(ctx context.Context, hint Hint) context.Context {
	return context.WithValue(ctx, contextKey{}, hint)
}

// A Who is a roundseal.Principal.
type Who struct{ Issuer, Subject, Client string }

// For is With for the writes of caller, which is nil for the anonymous one.
func For(ctx context.Context, caller *Who, rank Rank) context.Context {
	hint := Hint{Rank: rank}
	if caller != nil {
		hint.Caller = Caller(caller.Issuer, caller.Subject)
	}
	return With(ctx, hint)
}

// From returns the hint in ctx, or the zero Hint.
func From(ctx context.Context) Hint {
	hint, _ := ctx.Value(contextKey{}).(Hint)
	return hint
}

// Caller returns the [Hint.Caller] for an issuer and a subject.
func Caller(issuer, subject string) string { return issuer + "\x00" + subject }
