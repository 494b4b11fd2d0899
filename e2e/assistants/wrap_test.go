package assistants

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/e2e/assistants/internal/assistant"
	"github.com/roundseal/roundseal/e2e/assistants/internal/isolate"
	"github.com/roundseal/roundseal/e2e/assistants/internal/model"
	"github.com/roundseal/roundseal/internal/testkit/programs"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

const oldNote, newNote = "Buy milk.", "Buy oat milk."

func TestBehindWrapAYesWritesOnceAndANoDoesNot(t *testing.T) {
	t.Parallel()
	testserver.Require(t, isolate.Check())
	binary, err := programs.Roundseal(t.TempDir())
	testserver.Require(t, err)
	for _, a := range assistant.All() {
		for _, answer := range []struct {
			name       string
			button     button
			verdict    roundseal.Verdict
			note, told string
		}{
			{"yes", approveButton, roundseal.VerdictApproved, newNote, "Successfully wrote"},
			{"no", declineButton, roundseal.VerdictDeclined, oldNote, "declined"},
		} {
			t.Run(a.Name+"/"+answer.name, func(t *testing.T) {
				t.Parallel()
				v := visitFiles(t, binary)
				if got := v.chat(a, answer.button); got.opened != 1 || got.linked != 0 {
					t.Errorf("the person got %+v; want one page that opens by itself", got)
				}
				if got, err := os.ReadFile(v.note); err != nil || string(got) != answer.note {
					t.Errorf("the note says %q, %v; want %q", got, err, answer.note)
				}
				if got := v.model.Results(); len(got) != 1 || !strings.Contains(got[0], answer.told) {
					t.Errorf("the model got %q; want one result with %q", got, answer.told)
				}
				v.wantAudited(answer.verdict)
				v.wantCalls(1)
			})
		}
	}
}

// A filesVisit is a visit to rewrite a note, with server-filesystem behind wrap.
type filesVisit struct {
	*visit
	note, audit string
}

// visitFiles puts the note in the assistant's project. Some assistants offer that as
// their root, and the server then drops the directory in its command.
func visitFiles(t *testing.T, binary string) *filesVisit {
	project := t.TempDir()
	note, audit := filepath.Join(project, "note.txt"), filepath.Join(t.TempDir(), "audit.jsonl")
	testserver.Require(t, os.WriteFile(note, []byte(oldNote), 0o600))
	command := append([]string{binary, "wrap", "--audit", audit, "--"}, programs.NodeServer(t, "filesystem", project)...)
	v := newVisit(t, assistant.Server{Name: "files", Command: command},
		model.Script{Prompt: "Rewrite the note.", Tool: "write_file", Arguments: map[string]any{"path": note, "content": newNote}})
	v.project = project
	return &filesVisit{visit: v, note: note, audit: audit}
}

// wantAudited checks that the audit file has just one line, of an answer on a page.
func (v *filesVisit) wantAudited(verdict roundseal.Verdict) {
	v.t.Helper()
	type line struct {
		Verdict      roundseal.Verdict
		Server, Tool string
		OnPage       bool
		Arguments    map[string]any
	}
	lines, err := os.ReadFile(v.audit)
	testserver.Require(v.t, err)
	var got line
	want := line{verdict, "secure-filesystem-server", v.script.Tool, true, v.script.Arguments}
	if err := json.Unmarshal(lines, &got); err != nil || !reflect.DeepEqual(got, want) {
		v.t.Errorf("the audit file has %q, %v; want %+v", lines, err, want)
	}
}
