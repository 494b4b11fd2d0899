package bank

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/roundseal/roundseal/approve"
)

// ServeStdio serves with local pages and their default opener, until its input ends.
func ServeStdio(books Books) error {
	guard, err := newGuard(books)
	if err != nil {
		return err
	}
	pages, err := approve.Local(guard, nil)
	if err != nil {
		return err
	}
	defer pages.Close() //nolint:errcheck // as in the README
	return newServer(books, guard, pages).Run(context.Background(), &mcp.StdioTransport{})
}
