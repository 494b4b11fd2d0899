package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/roundseal/roundseal/internal/serve"
)

const (
	// slowList is how long a call that waits for the tool list holds up the client's next
	// line, which the server might need before it can answer.
	slowList = time.Second

	// listPatience is how long the relay waits for the whole list.
	listPatience = 10 * time.Second

	// maxListings is how often it lists in a row, if the list changes meanwhile.
	maxListings = 3
)

// A toolList has tools by name.
type toolList map[string]serve.Tool

// add takes in one page. A name that is listed twice says nothing of its tool.
func (l toolList) add(page object) {
	for _, item := range page.list("tools") {
		tool := objectOf(item)
		name, hints := tool.text("name"), tool.child("annotations")
		described := serve.Tool{
			Title: cmp.Or(tool.text("title"), hints.text("title")), Description: tool.text("description"),
			InputSchema: tool.get("inputSchema"), ReadOnlyHint: hints.flag("readOnlyHint"), DestructiveHint: hints.flag("destructiveHint"),
		}
		if earlier, twice := l[name]; twice && !reflect.DeepEqual(earlier, described) {
			described = serve.Tool{}
		}
		if name != "" {
			l[name] = described
		}
	}
}

// A catalog is what the relay knows of the server's tools.
type catalog struct {
	server *peer
	listed func(names []string)

	mu      sync.Mutex
	changes int      // that the server has told of
	sent    toolList // what the client was last sent
	own     *listing // the relay's last
}

// A listing is one of the relay's own.
type listing struct {
	slowAt time.Time
	last   chan struct{} // closed when the listing has ended, and all who wait for it have gone on

	// These are set when it ends.
	ended   bool
	tools   toolList
	staleAt time.Time // zero if the server would tell of a change
}

// forget is for when the server says that its list has changed, or may be sending another.
func (c *catalog) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.changes, c.sent = c.changes+1, nil; c.own != nil && c.own.ended {
		c.own.staleAt = time.Now()
	}
}

func (c *catalog) version() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.changes
}

// watch returns what takes in the result of the client's tools/list.
func (c *catalog) watch(params object) func(page object) {
	asked, isFirst := c.version(), params.text("cursor") == ""
	return func(page object) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if isFirst {
			c.sent = toolList{}
		}
		if asked != c.changes { // so it may be from before the change
			c.sent = nil
		}
		if c.sent == nil {
			return
		}
		if c.sent.add(page); page.text("nextCursor") == "" {
			c.report(c.sent)
		}
	}
}

func (c *catalog) report(whole toolList) {
	if c.listed != nil {
		c.listed(slices.Sorted(maps.Keys(whole)))
	}
}

// lookUp returns the zero Tool for one that cannot be found. Calls that wait for one
// listing go on in the order in which they came.
func (c *catalog) lookUp(name string, x *exchange) serve.Tool {
	c.mu.Lock()
	tool, known := c.sent[name]
	if own := c.own; !known && own != nil && (own.staleAt.IsZero() || time.Now().Before(own.staleAt)) {
		tool, known = own.tools[name]
	}
	if known {
		c.mu.Unlock()
		return tool
	}
	if c.own == nil || c.own.ended {
		c.own = &listing{slowAt: time.Now().Add(slowList), last: make(chan struct{})}
		go c.relist(c.own, c.own.last, x.protocolPart())
	}
	own, before, gone := c.own, c.own.last, make(chan struct{})
	own.last = gone
	c.mu.Unlock()

	x.serverHolds.release()
	select {
	case <-before:
	case <-time.After(time.Until(own.slowAt)):
		x.yield()
		<-before
	}
	x.clientHolds = append(x.clientHolds, func() { close(gone) })
	return own.tools[name]
}

// awaitLookups returns when no call waits for a listing.
func (c *catalog) awaitLookups() {
	c.mu.Lock()
	if c.own == nil {
		c.mu.Unlock()
		return
	}
	last := c.own.last
	c.mu.Unlock()
	<-last
}

// protocolPart returns what a request of the relay's needs of the client's _meta.
func (x *exchange) protocolPart() object {
	if x.old {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(x.meta), func(m member) bool { return !strings.HasPrefix(m.name, metaPrefix) })
}

func (c *catalog) relist(own *listing, done chan<- struct{}, meta object) {
	defer close(done)
	ctx, cancel := context.WithTimeout(c.server.session, listPatience)
	defer cancel()
	tools, ttl, version, err := c.fetch(ctx, meta)

	c.mu.Lock()
	defer c.mu.Unlock()
	own.ended, own.tools = true, tools
	switch {
	case err != nil || version != c.changes:
		own.staleAt = time.Now()
	case meta != nil: // a new server tells only a client that listens
		own.staleAt = time.Now().Add(ttl)
	}
	if err == nil {
		c.report(tools)
	}
}

// fetch returns the whole list, how long that may be kept, and the count of changes that it follows.
func (c *catalog) fetch(ctx context.Context, meta object) (tools toolList, ttl time.Duration, version int, err error) {
	for range maxListings {
		version = c.version()
		if tools, ttl, err = c.fetchPages(ctx, meta); err != nil || version == c.version() {
			return tools, ttl, version, err
		}
	}
	return nil, 0, version, errors.New("the list keeps changing")
}

func (c *catalog) fetchPages(ctx context.Context, meta object) (toolList, time.Duration, error) {
	tools, ttl, params := toolList{}, time.Duration(math.MaxInt64), object{}
	if meta != nil {
		params = params.with("_meta", meta.encode())
	}
	for seen := map[string]bool{}; ; {
		page, err := c.server.fetch(ctx, listTools, params)
		if err != nil {
			return nil, 0, err
		}
		tools.add(page)
		ms, _ := strconv.ParseInt(string(page.get("ttlMs")), 10, 32) // none is 0, and more is 24 days
		ttl = min(ttl, time.Duration(ms)*time.Millisecond)
		switch cursor := page.text("nextCursor"); {
		case cursor == "":
			return tools, ttl, nil
		case seen[cursor]:
			return nil, 0, errors.New("its pages go in a circle")
		default:
			seen[cursor], params = true, params.with("cursor", page.get("nextCursor"))
		}
	}
}

// fetch returns the result of a request of the relay's own.
func (p *peer) fetch(ctx context.Context, method string, params object) (object, error) {
	got, err := p.ask(ctx, method, params.encode(), nil)
	if err != nil {
		return nil, err
	}
	got.release()
	if got.has("error") {
		return nil, fmt.Errorf("the server refused %s: %w", method, &failure{message: got.message})
	}
	return got.child("result"), got.err
}
