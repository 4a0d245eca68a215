package engine

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@+:,./-]+$`)

// SuggestCommand returns a shell command in backquotes, for a hint.
func SuggestCommand(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return "`" + strings.Join(quoted, " ") + "`"
}
