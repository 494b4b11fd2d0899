package keyring_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/roundseal/roundseal/keyring"
)

// nextRead lets one default interval pass.
func nextRead() {
	time.Sleep(5 * time.Second)
	synctest.Wait()
}

func TestWatchFollowsSymlinkSwaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		in := func(name string) string { return filepath.Join(dir, name) }
		// As the kubelet does it. Size and time of change stay the same.
		publish := func(id string) {
			err := os.Mkdir(in(".."+id), 0o700)
			write(t, in(".."+id+"/keys"), jwks(jwk(id, "")))
			if err := errors.Join(err, os.Chtimes(in(".."+id+"/keys"), time.Unix(1, 0), time.Unix(1, 0)),
				os.Symlink(".."+id, in("..tmp")), os.Rename(in("..tmp"), in("..data"))); err != nil {
				t.Fatal(err)
			}
		}
		publish("a")
		if err := os.Symlink("..data/keys", in("keys")); err != nil {
			t.Fatal(err)
		}
		file := must(keyring.Watch(t.Context(), in("keys"), &keyring.Options{Logger: slog.New(slog.DiscardHandler)}))
		for _, id := range []string{"b", "c"} {
			revoked := seal(file)
			publish(id)
			nextRead()
			if sealerOf(file) != id || opens(file, revoked) {
				t.Errorf("after the swap to %s, %s seals", id, sealerOf(file))
			}
		}
	})
}

func TestWatchKeepsTheLastGoodKeys(t *testing.T) {
	good := jwks(jwk("a", ""))
	for cause, spoil := range map[string]func(path string) error{
		"empty":         func(path string) error { return os.Truncate(path, 0) },
		"cut off":       func(path string) error { return os.Truncate(path, 40) },
		"over 1 MiB":    func(path string) error { return os.Truncate(path, 1<<30) },
		"no such file":  os.Remove,
		"not a regular": func(path string) error { return errors.Join(os.Remove(path), os.Mkdir(path, 0o700)) },
		"no key can seal": func(path string) error {
			return os.WriteFile(path, []byte(jwks(jwk("b", `,"open_until":"1999-01-01T00:00:00Z"`))), 0)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			var log bytes.Buffer
			path := filepath.Join(t.TempDir(), "keys")
			write(t, path, good)
			file := must(keyring.Watch(t.Context(), path, &keyring.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}))
			token := seal(file)

			if err := spoil(path); err != nil {
				t.Fatal(err)
			}
			nextRead()
			nextRead()
			if err := file.Err(); err == nil || !strings.Contains(err.Error(), cause) || !opens(file, token) || sealerOf(file) != "a" {
				t.Errorf("%s: %v", cause, err)
			}
			if strings.Count(log.String(), "level=ERROR") != 1 {
				t.Errorf("%s: logged %s", cause, &log)
			}

			_ = os.Remove(path)
			write(t, path, good)
			nextRead()
			if file.Err() != nil || !strings.Contains(log.String(), "keyring reloaded") {
				t.Errorf("%s, once mended: %v; logged %s", cause, file.Err(), &log)
			}
		})
	}
}

func TestWatchEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		path := filepath.Join(t.TempDir(), "keys")
		write(t, path, jwks(jwk("a", `,"seal_from":"1999-01-01T00:00:00Z"`)))
		ctx, cancel := context.WithCancel(t.Context())
		file := must(keyring.Watch(ctx, path, nil))
		cancel()
		write(t, path, jwks(jwk("b", "")))
		nextRead()
		if since, known := file.SealingSince(); sealerOf(file) != "a" || !known || since.Year() != 1999 || !errors.Is(file.Err(), context.Canceled) {
			t.Errorf("%s seals, since %v; %v", sealerOf(file), since, file.Err())
		}
	})
}

// A stalledLog holds a reload up for good, as a hung disk or log would.
type stalledLog struct{ ctx context.Context }

func (s stalledLog) Write([]byte) (int, error) {
	<-s.ctx.Done()
	return 0, s.ctx.Err()
}

func TestSealingDoesNotWaitForAReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "keys")
		write(t, path, bareA)
		file := must(keyring.Watch(t.Context(), path, &keyring.Options{Logger: slog.New(slog.NewTextHandler(stalledLog{t.Context()}, nil))}))
		write(t, path, bareB)
		nextRead()
		if _, known := file.SealingSince(); !opens(file, seal(file)) || known {
			t.Error("the keys did not serve during a reload")
		}
	})
}

func TestWatchFailsAtOnce(t *testing.T) {
	if _, err := keyring.Watch(t.Context(), filepath.Join(t.TempDir(), "missing"), nil); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
	if _, err := keyring.Watch(t.Context(), "keys", &keyring.Options{Interval: 5}); err == nil || !strings.Contains(err.Error(), "unit") {
		t.Error(err)
	}
	for _, keysForPath := range []string{bareA, bareA + ",typo", "KEYS=" + bareA, bareA + " " + bareB, `{"keys":[{"k":"` + bareA} {
		if _, err := keyring.Watch(t.Context(), keysForPath, nil); err == nil || !strings.Contains(err.Error(), "keyring.Parse") || quotesSecret(err.Error()) {
			t.Error(err)
		}
	}
}
