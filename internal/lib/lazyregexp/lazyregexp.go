// Package lazyregexp compiles regular expressions when they are first used. Each session has an andon process of its
// own (its holder), so whatever a package builds at start-up costs time and memory for every session.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New returns a function that compiles the expression on its first call, as regexp.MustCompile does.
func New(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
