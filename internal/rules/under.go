package rules

import (
	"path/filepath"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// under reports whether path is directory or lies below it. It reads only the two texts.
func under(path, directory ref.Val) ref.Val {
	inner, outer := string(path.(types.String)), string(directory.(types.String))
	if !isAbsolute(inner) || !isAbsolute(outer) {
		return errUnjudged()
	}
	way, err := filepath.Rel(outer, inner)
	if err != nil { // another volume, which may be another name for the same
		return errUnjudged()
	}
	first, _, _ := strings.Cut(way, string(filepath.Separator))
	return types.Bool(first != "..")
}

// isAbsolute is false for a path that a server could end early.
func isAbsolute(path string) bool { return filepath.IsAbs(path) && !strings.Contains(path, "\x00") }

// absoluteDirectories refuses an under that could never be judged, or would silently never hold.
type absoluteDirectories struct{}

func (absoluteDirectories) Name() string { return "absoluteDirectories" }

func (absoluteDirectories) Validate(_ *cel.Env, _ cel.ValidatorConfig, checked *ast.AST, issues *cel.Issues) {
	for _, call := range ast.MatchDescendants(ast.NavigateAST(checked), ast.FunctionMatcher("under")) {
		argument := call.AsCall().Args()[0]
		switch directory, isText := argument.AsLiteral().(types.String); {
		case isText && !isAbsolute(string(directory)):
			issues.ReportErrorAtID(argument.ID(), "under needs an absolute path, with no ~ or variable")
		case strings.Contains(string(directory), "*"), strings.Contains(string(directory), "/$"):
			issues.ReportErrorAtID(argument.ID(), "under expands no * or variable, and covers all that is below one directory")
		}
	}
}
