// Package environ reads the environment that an agent is about to get.
package environ

import (
	"slices"
	"strings"
)

// Get returns a variable's value from NAME=VALUE pairs, of which the last one wins.
func Get(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}
