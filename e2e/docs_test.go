package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// filesOf returns the repository's files that end in suffix, by path.
func filesOf(t *testing.T, suffix string) map[string]string {
	files, root := map[string]string{}, os.DirFS("..")
	if err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "testdata" || name != "." && name[0] == '.') {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, suffix) {
			files[name] = string(must(fs.ReadFile(root, name)))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

// Go code in the docs compiles because it is copied from files that do. A line
// that holds only "// ..." stands for code left out.
func TestGoInTheDocsIsInTheSource(t *testing.T) {
	var source strings.Builder
	for _, code := range filesOf(t, ".go") {
		source.WriteString(squeeze(code) + "\n")
	}
	blocks := 0
	for page, text := range filesOf(t, ".md") {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			blocks++
			for part := range strings.SplitSeq(block[1], "// ...\n") {
				if !strings.Contains(source.String(), squeeze(part)) {
					t.Errorf("%s has code that no Go file has:\n%s", page, part)
				}
			}
		}
	}
	if blocks == 0 {
		t.Error("no code was found")
	}
}

var (
	codeBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	docLink   = regexp.MustCompile(`(?:\]\(|<img src=")([^:)"# ,]*)(?:#([^)]+))?[)"]`)
)

// anchorsOf returns the names that GitHub gives to a page's headings.
func anchorsOf(page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		words := regexp.MustCompile(`[^\pL\pN_ -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages := filesOf(t, ".md")
	for page, text := range pages {
		for _, link := range docLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
			}
			if _, err := os.Stat(path.Join("..", target)); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestTheReadmeListsEveryPageOfTheManual(t *testing.T) {
	pages := filesOf(t, ".md")
	_, table, _ := strings.Cut(pages["README.md"], "\n## Manual\n")
	for page := range pages {
		if path.Dir(page) == "docs" && !strings.Contains(table, "]("+page+")") {
			t.Errorf("the table lacks %s", page)
		}
	}
}

func TestTheReadmeNamesTheGoThatTheModuleNeeds(t *testing.T) {
	version := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindSubmatch(must(os.ReadFile("../go.mod")))[1]
	if !strings.Contains(string(must(os.ReadFile("../README.md"))), "with Go "+string(version)+":") {
		t.Errorf("the README does not ask for Go %s", version)
	}
}
