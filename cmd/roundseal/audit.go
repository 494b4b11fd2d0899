package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/gate"
	"github.com/roundseal/roundseal/internal/rules"
)

// An auditLine is a format that users keep: members may be added, and none may change.
type auditLine struct {
	Time      time.Time         `json:"time"`
	ID        string            `json:"id"`
	Verdict   roundseal.Verdict `json:"verdict"`
	Server    string            `json:"server,omitempty"`
	Tool      string            `json:"tool"`
	Rule      string            `json:"rule"`
	OnPage    bool              `json:"onPage"`
	GrantID   string            `json:"grantId,omitempty"`
	Comment   string            `json:"comment,omitempty"`
	Arguments json.RawMessage   `json:"arguments"`
}

// An auditFile is opened for each line, so it can be rotated, and other processes can share it.
type auditFile struct {
	path   string
	server func() string
	mu     sync.Mutex
}

func (a *auditFile) open() (*os.File, error) {
	return os.OpenFile(a.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
}

// check creates the file.
func (a *auditFile) check() error {
	file, err := a.open()
	if err != nil {
		mend := "give --audit a file that you may write, in a directory that exists"
		if strings.ContainsAny(a.path, "~$%") {
			mend += ", by its full path, since no shell expands a ~ or a variable in a client's configuration"
		}
		return fmt.Errorf("the audit file cannot be opened: %w: %s", err, mend)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if isOneOf(info, os.Stdin, os.Stdout) {
		return errors.New("the audit file is standard input or output, which carry the protocol: give --audit a file of its own")
	}
	if runtime.GOOS != "windows" && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 {
		tell("roundseal: warning: others may read or write the audit file, which holds the arguments of calls: run chmod 600 on it")
	}
	return nil
}

func (a *auditFile) decision(ctx context.Context, d roundseal.Decision) error {
	return a.append(ctx, auditLine{
		Time: d.Time, ID: d.ID, Verdict: d.Verdict, Tool: d.Call.Target, Rule: d.Key,
		OnPage: d.OnPage, GrantID: d.GrantID, Comment: d.Comment, Arguments: d.Call.Arguments,
	})
}

// denialPatience is as long as the guard gives a decision.
const denialPatience = 10 * time.Second

func (a *auditFile) denial(call gate.Call, by rules.Set) error {
	ctx, cancel := context.WithTimeout(context.Background(), denialPatience)
	defer cancel()
	return a.append(ctx, auditLine{Time: time.Now(), ID: rand.Text(), Verdict: "denied", Tool: call.Tool, Rule: by.String(), Arguments: call.Arguments})
}

// append returns nil once the line is on disk.
func (a *auditFile) append(ctx context.Context, line auditLine) (err error) {
	if line.Time, line.Server = line.Time.UTC(), a.server(); len(line.Arguments) == 0 {
		line.Arguments = json.RawMessage("{}")
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	if encoder.SetEscapeHTML(false); encoder.Encode(line) != nil {
		return errors.New("the arguments are not JSON") // whose error would quote them
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	file, err := a.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if runtime.GOOS != "windows" { // where a lock would keep out our own write
		lock := flock.New(a.path)
		if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
			return fmt.Errorf("locking the audit file: %w", err)
		}
		defer func() { _ = lock.Unlock() }()
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var out output
	if endsMidLine(file, info) {
		out.WriteString("\n")
	}
	out.encoded(encoded.Bytes())
	if _, err := out.WriteTo(file); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Sync()
}

// endsMidLine is true after a full disk, or an editor that drops the last line's end.
func endsMidLine(file *os.File, info fs.FileInfo) bool {
	last := []byte{'\n'}
	if info.Mode().IsRegular() && info.Size() > 0 {
		_, _ = file.ReadAt(last, info.Size()-1)
	}
	return last[0] != '\n'
}
