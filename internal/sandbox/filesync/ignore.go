package filesync

import (
	"slices"
	"strings"
)

// rule is a line of a .gitignore file. This package matches rules itself, because an image may have no git.
type rule struct {
	depth       int // the depth of the folder that has the .gitignore file
	parts       []string
	anywhere    bool // it has no slash, and matches a name at any depth
	foldersOnly bool
	negated     bool
}

// rules are in rising order of precedence.
type rules []rule

// with returns the rules plus those of a .gitignore file in a folder at the given depth.
func (r rules) with(text string, depth int) rules {
	r = slices.Clip(r)
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		line, _, _ = strings.Cut(line, "\x00")
		line = trimSpaces(line)
		if line == "" || line[0] == '#' {
			continue
		}
		next := rule{depth: depth}
		line, next.negated = strings.CutPrefix(line, "!")
		line, next.foldersOnly = strings.CutSuffix(line, "/")
		next.anywhere = !strings.Contains(line, "/")
		next.parts = splitPattern(strings.TrimPrefix(line, "/"))
		if last := len(next.parts) - 1; !next.anywhere && next.parts[last] == "**" {
			next.parts = append(next.parts, "*") // This matches what is in a folder, but not the folder itself.
		}
		r = append(r, next)
	}
	return r
}

// trimSpaces removes trailing spaces, unless a backslash escapes one.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	return line[:min(len(trimmed)+backslashes%2, len(line))]
}

// splitPattern splits a pattern at each slash that is not in a [set].
func splitPattern(pattern string) (parts []string) {
	for start, i := 0, 0; start <= len(pattern); {
		if i < len(pattern) && pattern[i] != '/' {
			width, _ := matchByte(pattern[i:], 0)
			if width == 0 {
				width = len(pattern) // an unclosed set, which matches nothing
			}
			i = min(i+width, len(pattern))
			continue
		}
		part := pattern[start:i]
		if len(part) > 2 && strings.Trim(part, "*") == "" {
			part = "**"
		}
		parts = append(parts, part)
		i++
		start = i
	}
	return parts
}

func (r rules) ignore(path []string, isFolder bool) bool {
	for i := range slices.Backward(r) {
		if rule := &r[i]; (isFolder || !rule.foldersOnly) && rule.matches(path) {
			return !rule.negated
		}
	}
	return false
}

func (r *rule) matches(path []string) bool {
	if r.anywhere {
		return matchName(r.parts[0], path[len(path)-1])
	}
	path = path[r.depth:]
	return matchAround(len(r.parts), len(path),
		func(p int) bool { return r.parts[p] == "**" },
		func(p, n int) (int, bool) { return 1, matchName(r.parts[p], path[n]) })
}

func matchName(pattern, name string) bool {
	if pattern == "" {
		return false
	}
	if last := pattern[len(pattern)-1]; last != name[len(name)-1] && last != '*' && last != '?' && last != ']' {
		return false // This fast check rejects most names.
	}
	return matchAround(len(pattern), len(name),
		func(p int) bool { return pattern[p] == '*' },
		func(p, n int) (int, bool) { return matchByte(pattern[p:], name[n]) })
}

// matchAround matches a pattern in which a star stands for any run of items. It backtracks only to the last star,
// so no pattern can make it slow.
func matchAround(patternLength, length int, isStar func(p int) bool, matchOne func(p, n int) (width int, ok bool)) bool {
	p, star, resume := 0, -1, 0
	for n := 0; n < length; {
		if p < patternLength && isStar(p) {
			star = p
			resume = n
			p++
			continue
		}
		if p < patternLength {
			if width, ok := matchOne(p, n); ok {
				p += width
				n++
				continue
			}
		}
		if star < 0 {
			return false
		}
		resume++
		p = star + 1
		n = resume
	}
	for p < patternLength && isStar(p) {
		p++
	}
	return p == patternLength
}

func matchByte(pattern string, c byte) (width int, ok bool) {
	switch pattern[0] {
	case '?':
		return 1, true
	case '\\':
		return 2, len(pattern) > 1 && pattern[1] == c
	case '[':
		return matchSet(pattern, c)
	}
	return 1, pattern[0] == c
}

// classes maps each character class to the first and last byte of each of its ranges.
var classes = map[string]string{
	"[:alnum:]": "09AZaz", "[:alpha:]": "AZaz", "[:blank:]": "\t\t  ", "[:cntrl:]": "\x00\x1f\x7f\x7f",
	"[:digit:]": "09", "[:graph:]": "!~", "[:lower:]": "az", "[:print:]": " ~",
	"[:punct:]": "!/:@[`{~", "[:space:]": "\t\n\r\r  ", "[:upper:]": "AZ", "[:xdigit:]": "09AFaf",
}

// className returns the character class that a pattern starts with, or "".
func className(pattern string) string {
	if !strings.HasPrefix(pattern, "[:") {
		return ""
	}
	if name := pattern[:strings.IndexByte(pattern, ']')+1]; len(name) >= len("[::]") && strings.HasSuffix(name, ":]") {
		return name
	}
	return ""
}

func matchSet(pattern string, c byte) (width int, ok bool) {
	i := 1
	negated := i < len(pattern) && (pattern[i] == '!' || pattern[i] == '^')
	if negated {
		i++
	}
	next := func() byte {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		i++
		return pattern[i-1]
	}
	for first := i; i < len(pattern); {
		if pattern[i] == ']' && i > first {
			return i + 1, ok != negated
		}
		if name := className(pattern[i:]); name != "" {
			ranges, known := classes[name]
			if !known {
				break
			}
			i += len(name)
			for ; ranges != ""; ranges = ranges[2:] {
				ok = ok || ranges[0] <= c && c <= ranges[1]
			}
			continue
		}
		low := next()
		high := low
		if i+1 < len(pattern) && pattern[i] == '-' && pattern[i+1] != ']' {
			i++
			high = next()
		}
		ok = ok || c == low || low <= c && c <= high
	}
	return 0, false
}
