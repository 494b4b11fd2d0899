// Command approval shows an approval page at work. Copy protect, in server.go.
//
// It starts a small bank, and plays a client that cannot ask its user anything.
// The client's transfer opens a page in your browser, and waits for your click.
// If no browser opens, the link is printed on the terminal. With no terminal
// either, the command plays the person too, and says so.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"
)

func main() {
	printLink := flag.Bool("print", false, "open no browser: print the page's link, and wait")
	play := flag.Bool("play", false, "open no browser: play the person, who approves")
	flag.Parse()
	if flag.NArg() > 0 || *printLink && *play {
		flag.Usage()
		os.Exit(2)
	}
	n := &narrator{out: os.Stdout}
	ways := []way{n.inBrowser, n.playPerson}
	switch {
	case *printLink:
		ways = []way{n.byLink}
	case *play:
		ways = []way{n.playPerson}
	case isTerminal(os.Stdout):
		ways = []way{n.inBrowser, n.byLink}
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), 5*time.Minute, errors.New("nobody answered in five minutes, so nothing was sent"))
	err := n.narrate(ctx, ways)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "approval:", err)
		os.Exit(1)
	}
}

// isTerminal takes any character device but the null device for a terminal.
func isTerminal(f *os.File) bool {
	info, err := f.Stat()
	null, _ := os.Stat(os.DevNull)
	return err == nil && info.Mode()&os.ModeCharDevice != 0 && !os.SameFile(info, null)
}
