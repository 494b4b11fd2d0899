//go:build !linux

package main

import "os"

// polledStdin changes nothing: only Linux's poller takes every kind of pipe.
func polledStdin() (stdin *os.File, restore func()) { return os.Stdin, func() {} }
