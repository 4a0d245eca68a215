// Package randomid makes the ids that the core gives to sessions, messages, tokens and so on.
package randomid

import (
	"crypto/rand"
	"strings"
)

// New returns a random id of lower-case letters and digits. Each character
// holds five random bits, and length must be 26 or less.
func New(length int) string { return strings.ToLower(rand.Text()[:length]) }

// Message returns a new id for a message.
func Message() string {
	const length = 16
	return New(length)
}
