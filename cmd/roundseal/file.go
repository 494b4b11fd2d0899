package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/roundseal/roundseal/internal/format/keyset"
)

func readKeyring(path string) (string, error) {
	text, err := keyset.ReadFile(path)
	if err != nil && keyset.HoldsSecret(path) {
		return "", fmt.Errorf("%w; the name is not shown, since it looks like keys: save those in a file, or use <(printenv NAME)", errors.Unwrap(err))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%q does not exist: check the path, or make it with 'roundseal keys init'", path)
	}
	return text, err
}

func load(path string) (*keyset.Set, error) {
	text, err := readKeyring(path)
	if err != nil {
		return nil, err
	}
	set, err := keyset.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", path, err)
	}
	return set, nil
}

// create writes a new file that only its owner can read.
func create(path string, set *keyset.Set) error {
	content, err := set.Encode()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%q exists and is left as it is: use 'roundseal keys rotate' to add a key", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// edit changes the keyring under a lock, and replaces it whole or not at all.
// If path is a symlink, it edits the file behind it.
func edit(path string, change func(set *keyset.Set, now time.Time) error) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		_, clearer := readKeyring(path)
		return cmp.Or(clearer, err)
	}
	unlock, err := lock(filepath.Dir(target))
	if err != nil {
		return err
	}
	defer unlock()

	set, err := load(target)
	if err != nil {
		return err
	}
	if err := change(set, time.Now()); err != nil {
		return err
	}
	content, err := set.Encode()
	if err == nil {
		_, err = keyset.Parse(string(content))
	}
	if err == nil {
		err = replace(target, content)
	}
	if err != nil {
		return fmt.Errorf("%q is left as it was, since the new keyring could not be written: %w", path, err)
	}
	if set.Bare {
		tell("The file held bare secrets and is now a JWK Set. Their ids are unchanged, so their tokens still open.")
	}
	return nil
}

// isOneOf reports whether one of the open streams is this file.
func isOneOf(file fs.FileInfo, streams ...*os.File) bool {
	return slices.ContainsFunc(streams, func(stream *os.File) bool {
		info, err := stream.Stat()
		return err == nil && os.SameFile(file, info)
	})
}
