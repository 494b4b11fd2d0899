//go:build unix && !linux

package main

// copyACL does nothing: only Linux's access control lists are kept.
func copyACL(_, _ string) error { return nil }
