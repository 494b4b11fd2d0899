//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const lockPatience = 30 * time.Second

// lock locks a keyring's directory. A lock on the file would be lost when the
// file is replaced, and a lock file would be left lying about.
func lock(dir string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	held := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if _, err := held.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %q: let any other edit finish, and keep the keyring on a local disk: %w", dir, err)
	}
	return func() { _ = held.Unlock() }, nil // exiting unlocks it too
}

// replace swaps in new content under the old mode and owner.
func replace(path string, content []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	dir := filepath.Dir(path)
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()

	owner := info.Sys().(*syscall.Stat_t)
	if err := pending.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
		return fmt.Errorf("cannot keep its owner and group, so run this as that owner or as root: %w", err)
	}
	if err := copyACL(path, pending.Name()); err != nil {
		return fmt.Errorf("cannot keep its access control list: %w", err)
	}
	if err := pending.Chmod(info.Mode().Perm()); err != nil {
		return err
	}
	if _, err := pending.Write(content); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	// Makes the rename outlast a power cut, where the file system can.
	if parent, err := os.Open(dir); err == nil {
		_, _ = parent.Sync(), parent.Close()
	}
	return nil
}
