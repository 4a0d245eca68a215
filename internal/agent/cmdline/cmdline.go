// Package cmdline inspects and edits an agent's command line, so that a driver
// can add its own flags without overriding the user's. It runs in the session's holder.
package cmdline

import (
	"slices"
	"strings"
)

// HasFlag reports whether argv has one of these flags, either alone or as flag=value.
func HasFlag(argv []string, flags ...string) bool {
	return slices.ContainsFunc(argv, func(argument string) bool {
		name, _, _ := strings.Cut(argument, "=")
		return slices.Contains(flags, name)
	})
}

// Without returns argv without the given words. For a word in withValue, the value that follows it is removed too, if there is one.
func Without(argv, withValue, alone []string) (rest []string) {
	takesValue := false
	for _, argument := range argv {
		isValue := takesValue && !strings.HasPrefix(argument, "-")
		if slices.Contains(alone, argument) {
			continue
		}
		takesValue = slices.Contains(withValue, argument)
		if !isValue && !HasFlag([]string{argument}, withValue...) {
			rest = append(rest, argument)
		}
	}
	return rest
}

// SplitAt splits argv before the first of these words. head is a copy, so flags can be appended to it.
func SplitAt(argv []string, words ...string) (head, tail []string) {
	index := slices.IndexFunc(argv, func(argument string) bool { return slices.Contains(words, argument) })
	if index < 0 {
		index = len(argv)
	}
	return slices.Clone(argv[:index]), argv[index:]
}
