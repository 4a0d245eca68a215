package holder

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// strip passes each read through Strip. It reuses one buffer, as the recorder does.
func strip(reads ...string) (output string, marks int) {
	mark := NewEndMark("ours")
	buffer := make([]byte, 256)
	for _, read := range reads {
		passed, found := mark.Strip(buffer[:copy(buffer, read)])
		output += string(passed)
		if found {
			marks++
		}
	}
	return output, marks
}

func TestTheEndMarkIsFoundAndHiddenWhereverReadsSplitIt(t *testing.T) {
	mark := string(NewEndMark("ours").text)
	before := "a\x18" + mark[:9] + "b" + mark[:3] // These begin like the mark, but are not it.
	whole := before + mark + "after"
	for i := range len(whole) + 1 {
		for j := i; j <= len(whole); j++ {
			output, marks := strip(whole[:i], whole[i:j], whole[j:])
			require.Equal(t, before+"after", output, "split at %d and %d", i, j)
			require.Equal(t, 1, marks, "split at %d and %d", i, j)
		}
	}
}

func TestAnotherSessionsEndMarkIsPlainOutput(t *testing.T) {
	theirs := string(NewEndMark("theirs").text)
	output, marks := strip(theirs[:5], theirs[5:])
	assert.Equal(t, theirs, output)
	assert.Zero(t, marks)
}
