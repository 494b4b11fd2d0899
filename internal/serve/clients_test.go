package serve

import (
	"testing"
	"time"
)

func TestWhichRefusalsAreUnseen(t *testing.T) {
	sent := time.Now()
	for after, want := range map[time.Duration]bool{-time.Millisecond: false, 0: true, 500 * time.Millisecond: true, 501 * time.Millisecond: false} {
		if (Client{Name: "claude-code"}).refusedUnseen(sent, sent.Add(after)) != want || (Client{Name: "opencode"}).refusedUnseen(sent, sent.Add(after)) {
			t.Errorf("after %v", after)
		}
	}
}
