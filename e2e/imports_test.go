package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const ourModule = "github.com/roundseal/roundseal"

// needs names the modules that each public package may bring in, beside the
// JSON library of the root. A module stands for all that it imports in turn.
// The list is for packages, and for their tests, which reach a user's go.sum.
var needs = map[string]struct{ code, tests []string }{
	".":                 {},
	"keys":              {},
	"keyring":           {code: []string{xText}},
	"replay":            {},
	"replay/storetest":  {},
	"replay/pgstore":    {tests: []string{"github.com/jackc/pgx/v5"}},
	"replay/redisstore": {code: []string{"github.com/redis/go-redis/v9"}},
	"ask":               {code: []string{jsonSchema}, tests: []string{xText, "github.com/google/shlex"}},
	"ask/asktest":       {code: []string{xText, jsonSchema, "github.com/google/shlex"}},
	"gate":              {code: []string{xText, jsonSchema}, tests: []string{"github.com/google/shlex"}},
	"approve":           {code: []string{xText, jsonSchema, "github.com/google/shlex"}},
	"approve/oidc":      {code: []string{"github.com/coreos/go-oidc/v3", "golang.org/x/oauth2", xText, jsonSchema}, tests: []string{"github.com/google/shlex"}},
	"gosdk":             {code: []string{xText, jsonSchema, "github.com/google/shlex", "github.com/modelcontextprotocol/go-sdk"}},
	"mcpgo":             {code: []string{xText, jsonSchema, "github.com/google/shlex", "github.com/mark3labs/mcp-go"}},
	"otelseal":          {code: []string{xText, "go.opentelemetry.io/otel", "go.opentelemetry.io/otel/metric"}},
}

const jsonSchema, xText = "github.com/google/jsonschema-go", "golang.org/x/text"

func TestPackagesBringInOnlyWhatTheyNeed(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-test", "-f",
		`{{if .Module}}{{.ImportPath}}|{{.Module.Path}}|{{.Name}}|{{join .Imports " "}}|{{join .TestImports " "}} {{join .XTestImports " "}}{{end}}`, "./...")
	list.Dir = ".."
	type pkg struct {
		module, name   string
		imports, tests []string
	}
	packages := map[string]pkg{}
	for line := range strings.Lines(string(must(list.Output()))) {
		f := strings.Split(line, "|")
		packages[f[0]] = pkg{f[1], f[2], strings.Fields(f[3]), strings.Fields(f[4])}
	}
	// check follows imports through our own packages, to where they leave the module.
	check := func(from string, imports, allowed []string) {
		queue := slices.Clone(imports)
		for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
			path := queue[0]
			switch module := packages[path].module; {
			case seen[path] || module == "" || module == "github.com/go-json-experiment/json":
			case module == ourModule:
				queue = append(queue, packages[path].imports...)
			case !slices.Contains(allowed, module):
				t.Errorf("%s brings in %s", from, path)
			}
			seen[path] = true
		}
	}
	checked := 0
	for path, p := range packages {
		dir := "." + strings.TrimPrefix(path, ourModule)
		dir = strings.TrimPrefix(dir, "./")
		top, _, _ := strings.Cut(dir, "/")
		if p.module != ourModule || p.name == "main" || strings.Contains(path, " [") ||
			strings.Contains(path, "/internal/") || top == "e2e" || top == "examples" {
			continue
		}
		need, listed := needs[dir]
		if !listed {
			t.Errorf("%s is public: add it to needs", dir)
		}
		check(dir, p.imports, need.code)
		check("a test of "+dir, p.tests, slices.Concat(need.code, need.tests))
		checked++
	}
	if checked < 10 {
		t.Errorf("only %d packages were found", checked)
	}
}

func TestOnlyTheCommandLinksCELAndTheRelay(t *testing.T) {
	wrapParts := func(dirs ...string) (found []string) {
		list := exec.Command("go", append([]string{"list", "-deps"}, dirs...)...)
		list.Dir = ".."
		for _, path := range strings.Fields(string(must(list.Output()))) {
			if strings.HasPrefix(path, "cel.dev/cel-go/cel") || path == ourModule+"/internal/relay" {
				found = append(found, path)
			}
		}
		return found
	}
	var library []string
	for dir := range needs {
		library = append(library, "./"+dir)
	}
	if inLibrary, inCommand := wrapParts(library...), wrapParts("./cmd/roundseal"); inLibrary != nil || len(inCommand) < 2 {
		t.Errorf("the library links %q, and the command %q", inLibrary, inCommand)
	}
}
