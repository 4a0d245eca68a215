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

func FuzzAnAuditIsTheSameWhateverTextIsTypedAmongTheControlKeys(f *testing.F) {
	f.Add("hunter\x7f2\r\x1b[A\x1bOx\x00é\xff")
	f.Fuzz(func(t *testing.T, keys string) {
		masked := []byte(keys)
		for i, char := range masked {
			inArrow := strings.Contains(keys[max(i-2, 0):i], "\x1b")
			if char >= ' ' && char != 0x7f && !inArrow {
				masked[i] = '*'
			}
		}
		audit := Audit(api.Input{Mode: api.InputLiteral, Keys: keys})
		assert.Equal(t, Audit(api.Input{Mode: api.InputLiteral, Keys: string(masked)}), audit)
		for _, name := range audit.Control {
			assert.NoError(t, api.Input{Mode: api.InputKeys, Keys: name}.Validate())
		}
	})
}
