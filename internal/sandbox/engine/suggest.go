package engine

import (
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
	"github.com/andon/andon/internal/lib/shellquote"
)

var plainWord = lazyregexp.New(`^[\w@+:,./-]+$`)

// SuggestCommand returns a shell command in backquotes, for a hint.
func SuggestCommand(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if !plainWord().MatchString(word) {
			word = shellquote.Word(word)
		}
		quoted[i] = word
	}
	return "`" + strings.Join(quoted, " ") + "`"
}
