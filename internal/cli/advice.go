package cli

import (
	"slices"
	"strings"
)

// suggest returns an andon command in backquotes, for a hint. It repeats the --data and --config that
// this command was given, because without them it would start or end a different core.
func (a *app) suggest(args ...string) string {
	words := slices.Concat([]string{"andon"}, args)
	if a.dataFlag != "" {
		words = append(words, "--data", shellQuote(a.dataDir()))
	}
	if a.configFlag != "" {
		words = append(words, "--config", shellQuote(absolute(a.configFlag)))
	}
	return "`" + strings.Join(words, " ") + "`"
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
