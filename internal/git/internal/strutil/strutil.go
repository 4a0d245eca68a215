package strutil

import (
	"fmt"
	"slices"
	"strings"
)

// NonEmpty drops the empty names, which stand for no commit.
func NonEmpty(commits []string) []string {
	return slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return commit == "" })
}

// MaxSample bounds a list of paths that goes into the log.
const MaxSample = 100

func Sample(paths []string) []string {
	var names []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		names = append(names, ValidUTF8(path))
		if len(names) == MaxSample {
			break
		}
	}
	return names
}

func Set(lists ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, item := range slices.Concat(lists...) {
		set[item] = true
	}
	return set
}

func ValidUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// Abbreviate names the first few of a list that may be long.
func Abbreviate(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
