package describe

import (
	"strings"
	"testing"
)

func outlined(arguments string) string {
	message, _ := About("t", "", []byte(arguments)).In(Call("t", "", []byte(arguments)))
	_, list, _ := strings.Cut(message.Indented(), "\n")
	return strings.ReplaceAll(list, "`", "´")
}

func TestAClientGetsTheTreeIndented(t *testing.T) {
	const arguments = `{"files":[{"content":"def f():\n            return 1\n","path":"a"},{"mode":5,"path":"b"}],"ids":[1,"1"],"zone":"eu"}`
	const want = `- zone: "eu"
- ids: [1, "1"]
- files: (2 items)
  1. (2 members)
     - path: "a"
     - content: (2 lines, and a final line break)
       - "def f():"
       - ´"            return 1"´
  2. {mode: 5, path: "b"}`
	if got := outlined(arguments); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestALongBlockIsCutAndSaysSo(t *testing.T) {
	got := outlined(`{"s":"first` + strings.Repeat(`\n123456789`, 300) + `\nlast"}`)
	for _, part := range []string{"(302 lines)\n  - \"first\"\n", "\n  - (1510 characters left out)\n", `- "last"`} {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from\n%s", part, got)
		}
	}
}

func TestIndentationDoesNotGrowWithoutEnd(t *testing.T) {
	const depth = 5000
	got := outlined(strings.Repeat(`{"a":`, depth) + "7" + strings.Repeat("}", depth))
	if strings.Count(got, "\n") != MaxDepth-1 || strings.Count(got, "a: ") != depth {
		t.Errorf("%d lines, with %d names", strings.Count(got, "\n")+1, strings.Count(got, "a: "))
	}
}
