package session

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestAnAuditHasControlKeysAndNoText(t *testing.T) {
	for _, c := range []struct {
		mode    api.InputMode
		keys    string
		control []string
	}{
		{api.InputLiteral, "hunter2 é", nil},
		{api.InputLiteral, "hunter\x7f2\r", []string{"BSpace", "Enter"}},
		{api.InputLiteral, "\x03\x00\x1b[A\x1bOD\x1bx", []string{"C-c", "C-@", "Up", "Left", "Escape"}},
		{api.InputLiteral, strings.Repeat("\t", 1000), slices.Repeat([]string{"Tab"}, maxAuditedKeys)},
		{api.InputKeys, "h u Space S - 2 C-c Enter", []string{"C-c", "Enter"}},
		{api.InputKeys, strings.Repeat("Up ", 1000), slices.Repeat([]string{"Up"}, maxAuditedKeys)},
		{api.InputPaste, "hunter2\n", nil},
		{api.InputSignal, "SIGINT", []string{"SIGINT"}},
	} {
		assert.Equal(t, api.InputSent{Mode: c.mode, Length: len(c.keys), Control: c.control}, Audit(api.Input{Mode: c.mode, Keys: c.keys}))
	}
}
