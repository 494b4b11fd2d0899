package rules

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/common/types/ref"

	"github.com/roundseal/roundseal/gate"
)

// A Set is rules, in any order.
type Set []*Rule

// A verdict is what a set says of one call.
type verdict struct {
	action Action
	by     Set // the rules of that action that match; none if the tool's annotations decide

	// unjudged are the rules that could have changed it, and whose condition cannot be judged.
	unjudged Set
}

func (s Set) judge(call gate.Call) (v verdict) {
	arguments := sync.OnceValue(func() ref.Val { return argumentsOf(call) })
	for _, v.action = range []Action{Deny, Ask, Allow} {
		for _, r := range s.about(call.Tool, v.action) {
			switch holds, judged := r.condition.test(arguments); {
			case !judged:
				v.unjudged = append(v.unjudged, r)
			case holds:
				v.by = append(v.by, r)
			}
		}
		if v.by != nil || v.action == Ask && v.unjudged != nil {
			return v
		}
	}
	v.action = byAnnotations(call)
	return v
}

func (s Set) about(tool string, action Action) (found Set) {
	for _, r := range s {
		if r.action == action && r.Names(tool) {
			found = append(found, r)
		}
	}
	return found
}

func byAnnotations(call gate.Call) Action {
	if call.Destructive && !call.ReadOnly {
		return Ask
	}
	return Allow
}

// String is the same for the same rules in any order.
func (s Set) String() string {
	flags := make([]string, len(s))
	for i, r := range s {
		flags[i] = r.String()
	}
	slices.Sort(flags)
	return strings.Join(slices.Compact(flags), " and ")
}

// Explain says what would happen to the calls of a tool, and why. The outcome is an action,
// or "depends" if a condition decides. Annotated is the reason if no rule matches.
func (s Set) Explain(tool gate.Call, annotated string) (outcome, why string) {
	var steps []string
	outcomes := map[Action]bool{}
	last, reason := byAnnotations(tool), annotated
	for _, action := range []Action{Deny, Ask, Allow} {
		about := s.about(tool.Tool, action)
		if always := slices.IndexFunc(about, func(r *Rule) bool { return r.condition == nil }); always >= 0 {
			last, reason = action, about[always].String()
			break
		}
		for _, r := range about {
			steps, outcomes[action] = append(steps, r.String()), true
		}
	}
	if outcomes[last] = true; len(outcomes) > 1 {
		return "depends", fmt.Sprintf("%s; otherwise %s: %s", strings.Join(steps, "; "), last, reason)
	}
	if steps != nil {
		reason += ", whether or not " + strings.Join(steps, " or ") + " holds"
	}
	return string(last), reason
}
