// Package environ looks up variables and programs in an environment that is meant for a child process, and not in the
// environment of the current process.
package environ

import (
	"slices"
	"strings"
)

// Get returns a variable's value from a list of NAME=VALUE pairs. If the name is repeated, the last value wins.
func Get(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}
