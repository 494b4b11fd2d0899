//go:build !unix

package main

import "errors"

var errNoEdits = errors.New("a keyring cannot be edited safely on this system: rotate and revoke on Linux, macOS or WSL")

func lock(string) (unlock func(), err error) { return nil, errNoEdits }

func replace(string, []byte) error { return errNoEdits }
