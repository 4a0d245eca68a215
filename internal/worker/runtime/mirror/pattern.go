package mirror

import (
	"regexp"
	"sync"
)

// pattern is compiled when it is first used, since every session's holder pays for what is made at start-up.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
