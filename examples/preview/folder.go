package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gate"
)

type folder struct{ root *os.Root }

type selection struct {
	Pattern string `json:"pattern" jsonschema:"such as *.log"`
}

// rule runs in every round, so its dry run is repeated after the yes.
func (f folder) rule(ctx context.Context, call gate.Call) error {
	if call.Tool != "delete_files" {
		return gate.Destructive(ctx, call)
	}
	var in selection
	if err := call.Decode(&in); err != nil {
		return err
	}
	doomed, err := f.matches(in)
	if err != nil {
		return err
	}
	return approve.Question{
		Key:      "delete",
		Message:  call.Describe(),
		Previews: []approve.Preview{{Title: fmt.Sprintf("Files to delete: %d", len(doomed)), Text: list(doomed)}},
	}.Require(ctx)
}

// matches is the dry run. Its names are sorted, so the same files give the same preview.
func (f folder) matches(in selection) ([]string, error) { return fs.Glob(f.root.FS(), in.Pattern) }

// list quotes the names, since one may hold a line break.
func list(names []string) string {
	var lines []string
	for _, name := range names {
		lines = append(lines, fmt.Sprintf("%q", name))
	}
	return strings.Join(lines, "\n")
}

func (f folder) deleteFiles(_ context.Context, _ *mcp.CallToolRequest, in selection) (*mcp.CallToolResult, any, error) {
	doomed, err := f.matches(in)
	for _, name := range doomed {
		if err := f.root.Remove(name); err != nil {
			return nil, nil, err
		}
	}
	return nil, map[string]int{"deleted": len(doomed)}, err
}
