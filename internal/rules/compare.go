package rules

import (
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// CEL says that "true" == true is false, but a server may well take the one for the other.
// So ==, != and in are replaced with functions that cannot judge values of different types.

// The names of those functions, which no condition can write.
const equalName, inName = "@equal", "@among"

// operatorNames is for the compiler's messages.
var operatorNames = strings.NewReplacer(equalName, "==", inName, "in")

func strictComparisons() []cel.EnvOption {
	item, value := cel.TypeParamType("A"), cel.TypeParamType("B")
	return []cel.EnvOption{
		cel.Macros(
			cel.GlobalMacro(operators.Equals, 2, func(f cel.MacroExprFactory, _ ast.Expr, sides []ast.Expr) (ast.Expr, *cel.Error) {
				if isNull(sides[0]) || isNull(sides[1]) {
					return nil, nil
				}
				return f.NewCall(equalName, sides...), nil
			}),
			cel.GlobalMacro(operators.NotEquals, 2, func(f cel.MacroExprFactory, _ ast.Expr, sides []ast.Expr) (ast.Expr, *cel.Error) {
				if isNull(sides[0]) || isNull(sides[1]) {
					return nil, nil
				}
				return f.NewCall(operators.LogicalNot, f.NewCall(equalName, sides...)), nil
			}),
			cel.GlobalMacro(operators.In, 2, func(f cel.MacroExprFactory, _ ast.Expr, sides []ast.Expr) (ast.Expr, *cel.Error) {
				return f.NewCall(inName, sides...), nil
			}),
		),
		cel.Function(equalName, cel.Overload("equal", []*cel.Type{item, item}, cel.BoolType, cel.BinaryBinding(equal))),
		cel.Function(inName,
			cel.Overload("among_items", []*cel.Type{item, cel.ListType(item)}, cel.BoolType),
			cel.Overload("among_names", []*cel.Type{item, cel.MapType(item, value)}, cel.BoolType),
			cel.SingletonBinaryBinding(in)),
	}
}

// isNull reports whether a comparison asks for null itself, which any value can be compared with.
func isNull(side ast.Expr) bool { return side.AsLiteral() == types.NullValue }

func isNumber(v ref.Val) bool {
	return v.Type() == types.IntType || v.Type() == types.UintType || v.Type() == types.DoubleType
}

func equal(a, b ref.Val) ref.Val {
	if types.IsError(a) || a.Type() != b.Type() && (!isNumber(a) || !isNumber(b)) {
		return errUnjudged()
	}
	switch a := a.(type) {
	case traits.Lister:
		b := b.(traits.Lister)
		same := a.Size().Equal(b.Size())
		for i := types.IntZero; same == types.True && i < a.Size().(types.Int); i++ {
			same = equal(a.Get(i), b.Get(i))
		}
		return same
	case traits.Mapper:
		return errUnjudged() // its names may be in another case, so compare its members
	}
	return a.Equal(b)
}

func in(item, among ref.Val) ref.Val {
	switch among := among.(type) {
	case traits.Mapper:
		return among.Contains(item)
	case traits.Lister:
		var found ref.Val = types.False
		for each := among.Iterator(); each.HasNext() == types.True; {
			if same := equal(item, each.Next()); same == types.True {
				return same
			} else if same != types.False {
				found = same
			}
		}
		return found
	}
	return errUnjudged()
}
