// Package shellquote quotes text for a POSIX shell, as in the commands that hints suggest.
package shellquote

import "strings"

// Word returns text in single quotes, so that a shell reads it as one word and expands nothing in it.
func Word(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
