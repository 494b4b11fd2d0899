//go:build unix

package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAnEntryThatAKillCutShortHidesNoOther(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(dir, paymentsDir), 0o700), os.WriteFile(filepath.Join(dir, logFile), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	read := func(book []byte) (evidence, error) {
		if err := os.WriteFile(filepath.Join(dir, ledgerFile), book, 0o600); err != nil {
			t.Fatal(err)
		}
		return readEvidence(dir)
	}
	var whole bytes.Buffer
	ledger{sharedFile{&whole}}.write(entry{Flow: 17, Ran: true, Key: "confirm"})
	for cut := range whole.Len() - 1 {
		if e, err := read(append(bytes.Clone(whole.Bytes()[:cut]), whole.Bytes()...)); err != nil || e.runs[17] != 1 {
			t.Errorf("cut after %d bytes: %v, %v", cut, e.runs, err)
		}
	}
	if _, err := read([]byte(`{"Flow":1,"Key"{"Flow":2}`)); err == nil {
		t.Error("other damage went unnoticed")
	}
}
