package filesync

import (
	"path"
	"strings"
	"unicode"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// ownPrefix starts the names of this package's own files in a folder, which are never copied.
const ownPrefix = ".andon-sync"

const maxName = 1024

// isSafe reports whether a name stays inside its folder, and out of every git folder.
func isSafe(name string) bool {
	if len(name) > maxName || strings.ContainsRune(name, 0) {
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." || isReserved(part) {
			return false
		}
	}
	return true
}

// isReserved reports whether a part of a path is one of this package's own files, or a spelling that macOS or
// Windows treats as .git.
func isReserved(part string) bool {
	part = strings.Map(func(c rune) rune {
		if c > unicode.MaxASCII && unicode.Is(unicode.Cf, c) {
			return -1
		}
		return unicode.ToLower(c)
	}, part)
	for piece := range strings.SplitSeq(part, `\`) {
		piece, _, _ = strings.Cut(piece, ":")
		piece = strings.TrimRight(piece, ". ")
		if piece == ".git" || piece == "git~1" {
			return true
		}
	}
	return strings.HasPrefix(part, ownPrefix)
}

var gitHead = lazyregexp.New(`^(ref:\s*refs/|refs/|[0-9a-fA-F]{40})`)

// marksRepository reports whether a file or link would make git treat its folder as a bare repository, and obey
// the config file beside it.
func marksRepository(name string, start []byte) bool {
	return strings.EqualFold(path.Base(name), "HEAD") && gitHead().Match(start)
}

// isBelow reports whether name, or a folder above it, is in t.
func isBelow(name string, t table) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if t[name] != absent {
			return true
		}
	}
	return false
}
