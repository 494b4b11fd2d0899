// Package ask lets a handler put questions to the user as straight-line code,
// on any replica: what it has learned travels in the call's token.
//
// # The handler runs again from the top
//
// A question that has no answer yet returns [ErrPaused]. Return that error as
// you would any other, and the adapter pauses the call. When the answer comes,
// the handler starts over, and each question that has its answer returns it at
// once. So put side effects after the last question, and keep a value that must
// not change between rounds in a [Memo].
//
// Put [Require] before anything that must not happen without a yes.
//
// Questions noted in one run go out in one round, also from several goroutines.
// Each question and memo needs a key of its own.
//
// # An answer belongs to the question shown
//
// If a question's message, schema or URL differs in a later run, it is asked
// again, and every answer and memo after it is discarded. So say in the message
// all that the user agrees to. A refusal is never discarded: it stands for its key.
//
// The server must be protected by package gosdk or mcpgo. Package asktest runs
// a handler without one.
package ask

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/roundseal/roundseal/internal/asking"
	"github.com/roundseal/roundseal/internal/format/journal"
)

var (
	// ErrPaused means that a question has no answer yet. Return it, wrapped or not.
	// A handler that succeeds instead fails the call.
	ErrPaused = asking.ErrPaused

	// ErrDeclined means that the user said no, or that the client did so without
	// showing the question.
	ErrDeclined = asking.ErrDeclined

	// ErrCanceled means that the user dismissed the question without choosing.
	ErrCanceled = asking.ErrCanceled
)

// Require asks for a yes, and returns nil once it has one. Any other answer ends
// the call: the handler does not run again, and the model is told why. So a no
// holds even if the handler would not have asked a second time.
//
// A token that holds a Require is single-use, also under Policy.Reusable. A
// message of over 16,000 characters needs an approval page.
func Require(ctx context.Context, key, message string) error {
	return asking.Confirm(ctx, journal.Require, key, message)
}

// Confirm asks for a yes that the handler can do without, as for "Add a tip?". It
// returns nil only if the user accepts with the one field, confirm, set to true;
// false is [ErrDeclined].
//
// After a no the handler runs again, and sees the no only if it asks again. To
// guard an action, use [Require]. A comment that came with a page's no is added to
// the tool's result, or to the handler's error.
func Confirm(ctx context.Context, key, message string) error {
	return asking.Confirm(ctx, journal.Confirm, key, message)
}

// Form asks the user to fill in a T, which is a struct of strings, numbers,
// booleans, times, and string slices with [Choices]. Integers go up to ±(2^53−1).
//
// Fields appear in the struct's order, under their JSON names. One tagged
// omitempty or omitzero is optional, and a jsonschema tag is its description.
// An answer that does not fit is asked again with a notice that says why, and the
// third in a row ends the call. Never ask for a password or another secret in a
// form: use [Visit].
func Form[T any](ctx context.Context, key, message string, opts ...Option) (T, error) {
	var none T
	current, err := asking.From(ctx)
	if err != nil {
		return none, err
	}
	shape, err := shapeFor(reflect.TypeFor[T](), opts)
	if err != nil {
		return none, fmt.Errorf("ask: form %q: %w", key, err)
	}
	question := asking.Question{Key: key, Message: message, Schema: shape.schema, Sent: shape.sent}
	answer, err := current.Recall(question)
	if err != nil {
		return none, err
	}
	if answer == nil {
		return none, current.Note(question)
	}
	value, content, misfit := fill[T](shape.form, answer.Content, opts)
	if misfit != nil {
		return none, current.Reject(question, *misfit)
	}
	current.Record(question, content)
	return value, nil
}

// Memo returns the value that compute gave in an earlier round of this call,
// or else calls it. Use it for what must stay fixed, such as a quote, a nonce in
// a URL, or the condition under which a question is asked. While a question is
// pending it returns [ErrPaused] without computing.
//
// A Memo is for a value that the action then uses. Never keep the state of the
// world in one, such as a plan or a count of rows: the yes would be to what was
// true, and the action would meet what is. Make that a preview of approve.Question.
//
// A value is kept only by a pause that follows it. For a key that makes an action
// happen once, use [IdempotencyKey] instead.
//
// The value travels in the token as JSON, and is returned as it comes back from
// JSON, in the first run too. Memo is not exactly-once: a call that is started
// anew computes again.
func Memo[T any](ctx context.Context, key string, compute func() (T, error)) (T, error) {
	var none T
	current, err := asking.From(ctx)
	if err != nil {
		return none, err
	}
	// JSON's own errors are left out, since they can quote the value.
	notJSON := func() error {
		return fmt.Errorf("ask: memo %q: the %v does not survive encoding/json: use plain data with exported fields", key, reflect.TypeFor[T]())
	}
	raw, err := current.Memo(key, func() (json.RawMessage, error) {
		value, err := compute()
		if err != nil {
			return nil, err
		}
		raw, err := journal.Marshal(&value)
		if err != nil {
			return nil, notJSON()
		}
		return raw, nil
	})
	if err != nil {
		return none, err
	}
	var value T
	if json.Unmarshal(raw, &value) != nil {
		return none, notJSON()
	}
	return value, nil
}
