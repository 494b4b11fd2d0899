package rules

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// What a condition may cost: in CEL's steps, and in time, for what those do not count.
const maxCost, maxTime = 1_000_000, time.Second

// A condition is a CEL expression about "args". An error in it means that it cannot be
// judged, unless the other side of an && or an || decides it either way.
type condition struct{ cel.Program }

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(strictComparisons(),
		cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
		cel.Function("under", cel.MemberOverload("under", []*cel.Type{cel.StringType, cel.StringType}, cel.BoolType, cel.BinaryBinding(under))),
		cel.CrossTypeNumericComparisons(true),
		cel.EnableErrorOnBadPresenceTest(true),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), absoluteDirectories{}),
	)...)
})

func compile(source string) (*condition, error) {
	const example = `args.path.under("/tmp")`
	if source == "" {
		return nil, errors.New(`no condition follows "if": add one, such as ` + example)
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		cause, _, _ := strings.Cut(operatorNames.Replace(first.Message), " (in container")
		return nil, fmt.Errorf("at character %d of the condition: %s; write it in CEL, such as %s", max(first.Location.Column(), 0)+1, cause, example)
	}
	if kind := checked.OutputType(); kind.Kind() != types.BoolKind && kind.Kind() != types.DynKind {
		return nil, fmt.Errorf("the condition is a %s: write one that is true or false, such as %s", kind, example)
	}
	program, err := env.Program(checked, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(1), cel.EvalOptions(cel.OptOptimize))
	return &condition{program}, err
}

// test holds always for a nil condition.
func (c *condition) test(arguments func() ref.Val) (holds, judged bool) {
	if c == nil {
		return true, true
	}
	args := arguments()
	if types.IsError(args) {
		return false, false
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxTime)
	defer cancel()
	value, _, err := c.ContextEval(ctx, map[string]any{"args": args})
	outcome, isBool := value.(types.Bool)
	return bool(outcome), err == nil && isBool
}
