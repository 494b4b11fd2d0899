// Package rules has the --deny, --ask and --allow rules of "roundseal wrap": how they are
// written, what they say of a call, and the gate that acts on that.
package rules

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// An Action is what becomes of a call.
type Action string

// The actions, each of which wins over those after it.
const (
	Deny  Action = "deny"
	Ask   Action = "ask"
	Allow Action = "allow"
)

// A Rule is a tool's name, in which * matches anything, with an optional condition.
type Rule struct {
	action    Action
	text      string
	name      *regexp.Regexp
	condition *condition // nil if it has none
}

var syntax = regexp.MustCompile(`(?s)^(.*?)(?:[\s\pZ]+(if)\b(.*))?$`)

// Parse reads "NAME" or "NAME if CONDITION". Its error is one line that names the rule.
func Parse(action Action, text string) (*Rule, error) {
	r := &Rule{action: action, text: strings.TrimSpace(text)}
	parts := syntax.FindStringSubmatch(r.text)
	name, hasCondition, source := parts[1], parts[2] != "", strings.TrimSpace(parts[3])
	err := checkName(action, name)
	if err == nil && hasCondition {
		r.condition, err = compile(source)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r, err)
	}
	r.name = regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, `.*`) + `$`)
	return r, nil
}

func checkName(action Action, name string) error {
	switch {
	case name == "" || name[0] == '-':
		return errors.New("it names no tool: give a tool's name, or * for all")
	case strings.ContainsAny(name, ",;|"):
		return fmt.Errorf("a rule names one tool: repeat --%s for each, or use *", action)
	case strings.ContainsFunc(name, unicode.IsSpace):
		return fmt.Errorf(`a tool's name has no space: repeat --%s for each tool, and put "if" before a condition`, action)
	case strings.ContainsFunc(name, func(r rune) bool { return r == '`' || unicode.Is(unicode.Quotation_Mark, r) }):
		return errors.New("a tool's name has no quotes: leave them out in a client's configuration, where no shell removes them")
	case strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }):
		return errors.New("the tool's name has a character that does not print: type it anew")
	}
	return nil
}

// String returns the rule as its flag.
func (r *Rule) String() string { return "--" + string(r.action) + " '" + r.text + "'" }

// Names reports whether the rule is about this tool.
func (r *Rule) Names(tool string) bool { return r.name.MatchString(tool) }
