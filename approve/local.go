package approve

import (
	"context"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/approval/web"
	"github.com/roundseal/roundseal/internal/desktop"
)

// LocalOptions configure [Local]. The zero value is complete.
type LocalOptions struct {
	// Open shows a page to the user. Whoever has the address can answer, so keep
	// it from the client and from standard output and error. Its error fails the
	// call, unless the page has been fetched. The default runs the command in the
	// BROWSER variable or, without one, the system's browser, and fails if the page
	// is not fetched within 20 seconds. It opens no tab while another is unanswered,
	// whose page then leads to an inbox. Your own Open gets every link, and no inbox.
	//
	// On Linux with no display variable, the default takes the display from
	// "systemctl --user show-environment". Under WSL it uses wslview or explorer.exe.
	Open func(url string) error

	// Always sends every question to a page, also for clients that say they can ask.
	Always bool
}

// Local returns pages for a server on the user's own machine, such as one over
// stdio. They need no sign-in and no address: from first use they listen on a
// free loopback port, and they open the user's browser themselves. Options may
// be nil. Call [Pages.Close] before the program ends.
//
// The link is the credential, so neither the client nor the log gets it. That
// does not hold against an agent that can drive the user's browser or read their
// processes. Do not use Local on a server that other people call.
func Local(guard *roundseal.Guard, options *LocalOptions) (*Pages, error) {
	if guard == nil {
		return nil, errNoGuard
	}
	if options == nil {
		options = new(LocalOptions)
	}
	local := web.Local{Always: options.Always, Open: desktop.Open, SparesTabs: options.Open == nil}
	if own := options.Open; own != nil {
		local.Open = func(_ context.Context, url string) error { return own(url) }
	}
	lot, err := web.NewLocal(guard, local)
	return (*Pages)(lot), err
}
