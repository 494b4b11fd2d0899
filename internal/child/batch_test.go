package child

import "testing"

func TestBatchLine(t *testing.T) {
	const npx = `C:\Program Files\nodejs\npx.CMD`
	got, err := batchLine(npx, []string{"-y", "@scope/server", `C:\My work\`, "a&calc", ""})
	if want := `cmd.exe /d /v:off /s /c ""` + npx + `" -y @scope/server "C:\My work\\" "a&calc" """`; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	for _, word := range []string{`a"&calc`, "%PATH%", "a\ncalc"} {
		if _, err := batchLine(npx, []string{word}); err == nil {
			t.Errorf("%q is passed on", word)
		}
	}
	if !isBatch(npx) || isBatch(`C:\a.cmd\node.exe`) {
		t.Error("isBatch is wrong")
	}
}
