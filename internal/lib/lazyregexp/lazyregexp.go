// Package lazyregexp compiles regular expressions when they are first used. Each
// session's holder is this binary, so what a package builds at start-up is paid
// for once a session.
package lazyregexp

import (
	"regexp"
	"sync"
)

// New is regexp.MustCompile, put off until the result is called.
func New(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
