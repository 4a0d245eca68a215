package holder

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBracketedPasteIsTrackedWhereverOutputIsSplit(t *testing.T) {
	for output, on := range map[string]bool{"a\x1b[?1;2004hb": true, "\x1b[?2004h text \x1b[?2004l": false} {
		for at := range len(output) {
			var mode bracketedPaste
			mode.scan([]byte(output[:at]))
			mode.scan([]byte(output[at:]))
			assert.Equal(t, on, mode.enabled.Load(), "%q split at %d", output, at)
		}
	}
}

func TestACapturedScreenKeepsWhatIsFaintOrInverse(t *testing.T) {
	screen := parseRows([]string{"\x1b[38;2;7;2;0m> \x1b[7mO\x1b[0;2mnce", "more\x1b[0m plain "})

	assert.Equal(t, []string{"> Once", "more plain"}, screen.Rows)
	assert.Equal(t, []string{"nce", "more"}, screen.Faint)
	assert.Equal(t, []string{"O", ""}, screen.Inverse)
}
