package child

import (
	"errors"
	"path/filepath"
	"strings"
)

// isBatch reports whether Windows runs a program through cmd.exe, as it does npx.
func isBatch(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".cmd" || extension == ".bat"
}

// batchLine returns the command line for that. Go quotes for other programs, in a way that
// cmd.exe reads differently.
func batchLine(path string, args []string) (string, error) {
	var words []string
	for _, word := range append([]string{path}, args...) {
		if strings.ContainsAny(word, "\"%\r\n") {
			return "", errors.New(`a .cmd or .bat file cannot be given a ", a % or a line break: name the program that it starts, such as node, or pass the value in the environment`)
		}
		if word == "" || strings.ContainsAny(word, " \t&|<>^(),;=!") {
			// The program at the end would take a backslash before the quote for its escape.
			word = `"` + word + word[len(strings.TrimRight(word, `\`)):] + `"`
		}
		words = append(words, word)
	}
	return `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}
