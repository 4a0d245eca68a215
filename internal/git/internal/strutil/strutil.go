// Package strutil has small helpers for the lists of paths and commits that the git packages pass around.
package strutil

import (
	"fmt"
	"slices"
	"strings"
)

// NonEmpty returns a copy of a list without its empty strings. In a list of commits, an empty string stands for "no
// commit".
func NonEmpty(items []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return item == "" })
}

// MaxSample is the most paths that Sample returns.
const MaxSample = 100

// Sample returns the first few paths in sorted order, as valid UTF-8, so that they fit in an event.
func Sample(paths []string) []string {
	var names []string
	for _, path := range SortedUnique(paths) {
		names = append(names, ValidUTF8(path))
		if len(names) == MaxSample {
			break
		}
	}
	return names
}

// Set returns the set of the items in all the lists.
func Set(lists ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, item := range slices.Concat(lists...) {
		set[item] = true
	}
	return set
}

// ValidUTF8 replaces the bytes that are not UTF-8. Git allows those in paths, but JSON does not.
func ValidUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// Abbreviate joins the first few names for a message, and says how many more there are.
func Abbreviate(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// SortedUnique returns a sorted copy of a list, without repeats.
func SortedUnique(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
