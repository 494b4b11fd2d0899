//go:build unix

package wrap

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/roundseal/roundseal/internal/testkit/programs"
)

const refused = `"isError":true`

func write(path, content string) string {
	return tool("write_file", `{"path":%q,"content":%q}`, path, content)
}

func TestFilesystemReadsPassUnasked(t *testing.T) {
	t.Parallel()
	given, root := tempDir(t), tempDir(t)
	writeFile(t, root+"/note", "<é> & \u2028 😀\r\n")
	large := strings.Repeat("0123456789", 1<<20)
	writeFile(t, root+"/large", large)
	comparison{wrap: wrap(), server: programs.NodeServer(t, "filesystem", given)}.play(t, func(c *client) {
		c.initialize(`{"roots":{}}`).has("secure-filesystem-server")
		c.reply(c.expect("roots/list"), fmt.Sprintf(`{"roots":[{"uri":"file://%s"}]}`, root))
		eventually(t, "the server has the roots", func() bool { return strings.Contains(contentOf(c.logPath), "Updated allowed directories") })
		c.call(tool("list_allowed_directories", `{}`)).has(root) // before the client has listed the tools
		c.request("tools/list").has("write_file")
		c.call(tool("read_text_file", `{"path":%q}`, root+"/note")).has("<é> & \u2028 😀")
		c.call(tool("list_directory", `{"path":%q}`, root)).has("[FILE] note")
		c.call(tool("list_directory", `{"path":%q}`, given)).has(refused, "Access denied")
		c.call(tool("read_text_file", `{"path":%q}`, root+"/large")).has(large)
	})
}

func TestFilesystemWritesNeedAYes(t *testing.T) {
	t.Parallel()
	for name, wraps := range map[string][]string{"one wrap": wrap(), "a wrap in a wrap": append(wrap(), wrap()...)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := tempDir(t)
			note := filepath.Join(dir, "note")
			comparison{wrap: wraps, server: programs.NodeServer(t, "filesystem", dir)}.play(t, func(c *client) {
				writeFile(t, note, "old")
				c.initialize(elicits)
				for yeses := range c.wraps {
					c.aside(func() {
						id := c.begin("tools/call", write(note, "unwanted"))
						for range yeses {
							c.reply(c.question(), yes)
						}
						question := c.question().has("write_file", "unwanted", note)
						c.reply(question, no)
						c.await(id).has(refused, "declined")
					})
				}
				wantFile(t, note, "old")
				c.await(c.approve(write(note, "new"))).has("Successfully wrote")
				c.decline(write(note, "newer"), refused)
				wantFile(t, note, "new")
			})
		})
	}
}

func TestFilesystemRules(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	rules := []string{"--deny", "move_file", "--allow", fmt.Sprintf("write_file if args.path.under(%q)", dir+"/scratch")}
	server := programs.NodeServer(t, "filesystem", dir)
	comparison{wrap: wrap(rules...), server: server}.play(t, func(c *client) {
		writeFile(t, dir+"/scratch/note", "old")
		writeFile(t, dir+"/precious", "old")
		c.initialize(elicits)
		c.call(write(dir+"/scratch/note", "new")).has("Successfully wrote")
		c.call(write(dir+"/scratch/../scratch/note", "newer")).has("Successfully wrote")
		c.aside(func() {
			c.call(tool("move_file", `{"source":%q,"destination":%q}`, dir+"/scratch/note", dir+"/moved")).has(refused, "--deny")
		})
		wantFile(t, dir+"/scratch/note", "newer")
		for _, outside := range []string{dir + "/scratch/../precious", dir + "/scratchy", "scratch/../precious"} {
			c.decline(write(outside, "unwanted"), refused)
		}
		wantFile(t, dir+"/precious", "old")
		c.await(c.approve(write(dir+"/scratch/../precious", "new")))
		wantFile(t, dir+"/precious", "new") // so the path does lead out
	})
	wantListed(t, command(wrap(append(rules, "--list")...), server),
		"move_file deny", "write_file depends", "edit_file ask", "read_text_file allow", "14 tools: 1 deny, 1 ask, 11 allow, 1 depends")
}
