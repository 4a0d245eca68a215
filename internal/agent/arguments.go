package agent

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"unicode"
)

// ReadArguments fills in those of a tool's arguments that it has, by their exact keys. A struct would
// match any letter case, and so show a human the "Command" of a call whose "command" is what runs.
func ReadArguments(input json.RawMessage, into map[string]any) {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(input, &arguments) // It then has none.
	for key, field := range into {
		_ = json.Unmarshal(arguments[key], field) // Another tool may lack it, or use its name for something else.
	}
}

// PatchPaths gives the files that an apply_patch would touch.
func PatchPaths(patch string) (paths []string) {
	// OpenCode trims as JavaScript does, and we must judge the path that it will write.
	isSpace := func(r rune) bool { return r == '\ufeff' || r != '\u0085' && unicode.IsSpace(r) }
	for line := range strings.Lines(patch) {
		header, path, _ := strings.Cut(strings.TrimLeftFunc(line, unicode.IsSpace), ":")
		switch strings.TrimLeftFunc(header, isSpace) {
		case "*** Add File", "*** Update File", "*** Delete File", "*** Move to":
			paths = append(paths, strings.TrimFunc(path, isSpace))
		}
	}
	return paths
}

// ShellWord quotes text for sh.
func ShellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// ShortPath names a file of the worktree as git would.
func (d *Controller) ShortPath(file string) string {
	if within, err := filepath.Rel(d.WorktreeRoot(), file); err == nil && filepath.IsLocal(within) {
		return within
	}
	return file
}
