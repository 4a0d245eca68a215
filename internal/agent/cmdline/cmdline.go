package hooks

import (
	"slices"
	"strings"
)

// hasFlag reports whether the user's argv has one of these flags.
func hasFlag(argv []string, flags ...string) bool {
	return slices.ContainsFunc(argv, func(argument string) bool {
		name, _, _ := strings.Cut(argument, "=")
		return slices.Contains(flags, name)
	})
}

// without removes these words from an argv. Those of withValue go with the value that follows them, if one does.
func without(argv, withValue, alone []string) (rest []string) {
	takesValue := false
	for _, argument := range argv {
		isValue := takesValue && !strings.HasPrefix(argument, "-")
		if slices.Contains(alone, argument) {
			continue
		}
		takesValue = slices.Contains(withValue, argument)
		if !isValue && !hasFlag([]string{argument}, withValue...) {
			rest = append(rest, argument)
		}
	}
	return rest
}

// splitAt cuts an argv before the first of these words. Our flags go between the two parts.
func splitAt(argv []string, words ...string) (head, tail []string) {
	at := slices.IndexFunc(argv, func(argument string) bool { return slices.Contains(words, argument) })
	if at < 0 {
		at = len(argv)
	}
	return slices.Clone(argv[:at]), argv[at:]
}
