// Package gate guards all of a server's tools with one rule, and leaves their
// handlers as they are.
//
// Start by setting Gate to [Destructive] in the Options of package gosdk or
// mcpgo. The user is then asked before any destructive tool runs. For
// exceptions and thresholds, write a [Rule] of your own: a switch on the [Call]
// that ends in Destructive.
//
// A rule needs no server to be tested. Call it with a Call of your making,
// inside package asktest if it asks a question.
package gate

import (
	"context"
	"encoding/json"

	"github.com/roundseal/roundseal"
	"github.com/roundseal/roundseal/internal/describe"
)

// A Rule decides whether a tool may run. It runs inside the guard, before the
// tool's handler, in every round of a call.
//
// A Rule lets the tool run by returning nil. It may ask questions with package
// ask or approve, and must return their errors. Any other error refuses the
// call, and the client gets that error's text. A panic refuses the call too.
type Rule func(context.Context, Call) error

// A Call is a call of a tool that has not run yet.
type Call struct {
	// Tool is the tool's name. Title is its name for people, if it has one.
	Tool, Title string

	// ReadOnly and Destructive come from the tool's annotations. A tool is
	// destructive unless it says that it is read-only or not destructive, and
	// so is a tool that cannot be looked up.
	ReadOnly, Destructive bool

	// Arguments are as the client sent them, without the defaults of the
	// tool's schema or the edits of middleware and hooks. Do not change them.
	Arguments json.RawMessage

	// Principal is the caller, or nil if the call is anonymous.
	Principal *roundseal.Principal
}

// Describe returns a question for the user that names the tool and shows every
// argument, one a line:
//
//	Run "Delete a folder" (delete_folder) with these 2 arguments?
//	- path: "/srv/reports"
//	- recursive: true
//
// It shows the arguments in the form that the guard binds an answer to, so a
// retry that only spells them differently gets the same text. No member or
// digit is left out, and a repeated name is marked. A string of more than 2,000
// characters shows its start, its end and how much is left out.
//
// Control and invisible characters are written as escapes, such as \n and
// \u202e. So is whatever would make an HTML tag or a link: a URL reads
// https:\/\/example.com. A value that Markdown would change stands between
// backticks. Letters that only look alike are not told apart.
//
// Where a question's message holds this text, a client is sent the arguments as an
// indented tree in its place, and a page draws them.
func (c Call) Describe() string { return describe.Call(c.Tool, c.Title, c.Arguments) }
