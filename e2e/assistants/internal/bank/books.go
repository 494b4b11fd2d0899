package bank

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/roundseal/roundseal"
)

// Books are a directory in which the server's processes record what happened.
type Books string

// A Decision is what the audit log keeps of a [roundseal.Decision].
type Decision struct {
	Verdict roundseal.Verdict
	OnPage  bool
}

// Payments returns each run of the tool.
func (b Books) Payments() ([]Payment, error) { return entries[Payment](b.file("payments")) }

// Decisions returns the audit log.
func (b Books) Decisions() ([]Decision, error) { return entries[Decision](b.file("decisions")) }

// Log returns what the guard has logged.
func (b Books) Log() string {
	log, _ := os.ReadFile(string(b.file("log"))) // there may be none
	return string(log)
}

func (b Books) pay(payment Payment) error {
	return json.NewEncoder(b.file("payments")).Encode(payment)
}

func (b Books) audit(_ context.Context, d roundseal.Decision) error {
	return json.NewEncoder(b.file("decisions")).Encode(Decision{Verdict: d.Verdict, OnPage: d.OnPage})
}

func (b Books) logger() *slog.Logger { return slog.New(slog.NewTextHandler(b.file("log"), nil)) }

func (b Books) file(name string) file { return file(filepath.Join(string(b), name)) }

// A file is a path that is only appended to.
type file string

func (f file) Write(data []byte) (int, error) {
	opened, err := os.OpenFile(string(f), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := opened.Write(data)
	return n, errors.Join(err, opened.Close())
}

func entries[T any](f file) (all []T, err error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(data) {
		var entry T
		err = errors.Join(err, json.Unmarshal(line, &entry))
		all = append(all, entry)
	}
	return all, err
}
