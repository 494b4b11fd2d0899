// Command preview is a stdio server whose rule shows a dry run's result.
//
// Its tool deletes the files that match a pattern, in the folder that it is given.
// Nobody can judge "*.log", so the page lists the files. If that list is another by
// the time of the yes, the user is asked again.
package main

import (
	"context"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/approve"
	"github.com/roundseal/roundseal/gosdk"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: preview FOLDER")
	}
	if err := serve(os.Args[1], nil, &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func serve(dir string, options *approve.LocalOptions, transport mcp.Transport) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	guard, err := roundseal.NewGuard(roundseal.Config{Audience: "Cleaner"})
	if err != nil {
		return err
	}
	pages, err := approve.Local(guard, options)
	if err != nil {
		return err
	}
	defer func() { _ = pages.Close() }()

	f := folder{root}
	server := mcp.NewServer(&mcp.Implementation{Name: "cleaner", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "delete_files", Description: "Deletes the files that match a pattern, for good."}, f.deleteFiles)
	gosdk.Protect(server, guard, &gosdk.Options{Gate: f.rule, Pages: pages})
	return server.Run(context.Background(), transport)
}
