package main

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/approve"
)

func TestAFileThatCameAfterThePreviewNeedsAYesOfItsOwn(t *testing.T) {
	dir := t.TempDir()
	create := func(name string) error { return os.WriteFile(filepath.Join(dir, name), nil, 0o600) }
	if err := errors.Join(create("old.log"), create("notes.txt")); err != nil {
		t.Fatal(err)
	}
	shown := make(chan string, 9)
	readAndApprove := func(link string) error {
		page, err := http.Get(link)
		if err != nil {
			return err
		}
		text, err := io.ReadAll(page.Body)
		shown <- string(text)
		if err := errors.Join(err, page.Body.Close(), create("audit.log")); err != nil {
			return err
		}
		outcome, err := http.PostForm(link, url.Values{"action": {"accept"}})
		if err != nil {
			return err
		}
		return outcome.Body.Close()
	}
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	served := make(chan error)
	go func() { served <- serve(dir, &approve.LocalOptions{Open: readAndApprove}, serverEnd) }()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "assistant", Version: "1"}, nil).Connect(t.Context(), clientEnd, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "delete_files", Arguments: selection{"*.log"}})
	if err := errors.Join(err, client.Close(), <-served); err != nil || result.IsError || len(shown) != 2 {
		t.Fatalf("%d pages, and %+v: %v", len(shown), result, err)
	}
	first, second := <-shown, <-shown
	if !strings.Contains(first, "old.log") || strings.Contains(first, "audit.log") || !strings.Contains(second, "audit.log") || !strings.Contains(second, "has changed") {
		t.Errorf("the pages were\n%s\n%s", first, second)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) != 1 {
		t.Errorf("%q are left", left)
	}
}
