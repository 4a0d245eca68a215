package agent

import (
	"encoding/json"
	"strings"
	"unicode"
)

// ReadArguments decodes a tool's arguments into the pointers that are given for their keys. Keys must match exactly.
// Decoding into a struct would ignore case, so a human could be shown "Command" while "command" is what runs.
func ReadArguments(input json.RawMessage, into map[string]any) {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(input, &arguments) // Input that is not an object has no arguments.
	for key, field := range into {
		_ = json.Unmarshal(arguments[key], field) // The argument may be missing, or have another type in this tool.
	}
}

// PatchPaths returns the files that the input of an apply_patch tool would change.
func PatchPaths(patch string) (paths []string) {
	// These are the characters that JavaScript treats as white space. An agent may trim them
	// from a path, and the policy must check the path that is really written.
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

// ShellQuote quotes text as one word for sh.
func ShellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
