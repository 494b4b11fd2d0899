//go:build unix

package wrap

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// examples check those of the help, by their first flag. Dir stands for /tmp.
var examples = map[string]func(t *testing.T, cmd *exec.Cmd, dir string){
	"--list": func(t *testing.T, cmd *exec.Cmd, _ string) {
		wantListed(t, cmd, "write_file ask the server says that it is destructive", "14 tools: 0 deny, 3 ask, 11 allow")
	},
	"--deny": func(t *testing.T, cmd *exec.Cmd, dir string) {
		writeFile(t, dir+"/note", "old")
		c := start(t, cmd)
		c.initialize(elicits)
		c.call(tool("move_file", `{"source":%q,"destination":%q}`, dir+"/note", dir+"/moved")).has(refused, "--deny")
		wantFile(t, dir+"/note", "old")
		c.await(c.approve(tool("create_directory", `{"path":%q}`, dir+"/new"))).has("Successfully created")
	},
	"--allow": func(t *testing.T, cmd *exec.Cmd, dir string) {
		writeFile(t, dir+"/scratch/note", "old")
		c := start(t, cmd)
		c.initialize(elicits)
		c.call(write(dir+"/scratch/note", "new"))
		wantFile(t, dir+"/scratch/note", "new")
		c.decline(write(dir+"/note", "unwanted"), refused)
		wantFile(t, dir+"/note", absent)
	},
	"--ask": func(t *testing.T, cmd *exec.Cmd, dir string) {
		writeFile(t, dir+"/first", "one")
		writeFile(t, dir+"/second", "two")
		c := start(t, cmd)
		c.initialize(elicits)
		id := c.begin("tools/call", tool("read_text_file", `{"path":%q}`, dir+"/first"))
		c.browser.submit(t, "15 minutes", "", "grant")
		c.await(id).has(`"one"`)
		c.call(tool("read_text_file", `{"path":%q}`, dir+"/second")).has(`"two"`)
		audited := strings.Split(strings.TrimSpace(contentOf(dir+"/audit.jsonl")), "\n")
		if len(audited) != 2 {
			t.Fatalf("the audit file has %q; want the yes, and the use of its grant", audited)
		}
		parse(t, audited[0]).has(`"verdict":"approved"`, "/first")
		parse(t, audited[1]).has(`"grantId"`, "/second")
	},
}

func TestEachExampleInTheHelpWorks(t *testing.T) {
	t.Parallel()
	help, err := exec.Command(binary, "wrap", "--help").Output()
	testserver.Require(t, err)
	_, section, _ := strings.Cut(string(help), "\nExamples:")
	lines := regexp.MustCompile(`roundseal wrap (\S+) .*`).FindAllStringSubmatch(section, -1)
	if len(lines) != len(examples) {
		t.Errorf("the help has %d examples, and there are checks for %d", len(lines), len(examples))
	}
	for _, found := range lines {
		line, flag := found[0], found[1]
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			if examples[flag] == nil {
				t.Fatal("there is no check for ", line)
			}
			dir := tempDir(t)
			examples[flag](t, offline(t, dir, strings.ReplaceAll(line, "/tmp", dir)), dir)
		})
	}
}
