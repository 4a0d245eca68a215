package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestKeysThatATerminalCanEncodeAreTaken(t *testing.T) {
	for _, keys := range []string{
		"a", ";", "C-c Up Enter", " Tab\tBTab\n", "Space C-Space", "M-x", "M-Enter", "C-M-a", "C-@", `C-\`,
		"F1", "F12", "S-F5", "C-S-Left", "PageUp NPage Delete", strings.Repeat("a ", api.MaxKeys),
	} {
		assert.NoError(t, api.Input{Mode: api.InputKeys, Keys: keys}.Validate(), keys)
	}
}

func TestANameThatWouldBeTypedAsTextIsRefusedByName(t *testing.T) {
	for _, name := range []string{"hello", "enter", "Ctrl-C", "a;", "C-", "C-1", "C-Enter", "S-a", "F0", "F13", "é", "0x41", "\x00"} {
		err := api.Input{Mode: api.InputKeys, Keys: "Up " + name}.Validate()
		assert.True(t, api.HasCode(err, "unknown_key"), "%q gave %v", name, err)
	}
	assert.ErrorContains(t, api.Input{Mode: api.InputKeys, Keys: "Up Entr Down"}.Validate(), `"Entr"`)
}

func TestInputIsCheckedByItsMode(t *testing.T) {
	for name, c := range map[string]struct {
		mode       api.InputMode
		keys, code string
	}{
		"any literal text":   {api.InputLiteral, "\x00\xff not keys", ""},
		"a paste at the cap": {api.InputPaste, strings.Repeat("x", api.MaxText), ""},
		"a paste past it":    {api.InputPaste, strings.Repeat("x", api.MaxText+1), "too_large"},
		"too many keys":      {api.InputKeys, strings.Repeat("a ", api.MaxKeys+1), "too_large"},
		"nothing":            {api.InputLiteral, "", "empty_input"},
		"only spaces":        {api.InputKeys, "  ", "empty_input"},
		"a signal":           {api.InputSignal, "SIGINT", ""},
		"a signal's number":  {api.InputSignal, "9", "unknown_signal"},
		"two signals":        {api.InputSignal, "SIGINT SIGTERM", "unknown_signal"},
		"another mode":       {"raw", "a", "unknown_mode"},
	} {
		if err := (api.Input{Mode: c.mode, Keys: c.keys}).Validate(); c.code == "" {
			assert.NoError(t, err, name)
		} else {
			assert.True(t, api.HasCode(err, c.code), "%s gave %v", name, err)
		}
	}
}
