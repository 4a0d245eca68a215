package shellquote_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/lib/shellquote"
)

func TestAShellReadsAQuotedWordBack(t *testing.T) {
	for _, text := range []string{"", "two words", "it's", `$HOME "*" \n`, "line\nbreak"} {
		out, err := exec.Command("sh", "-c", "printf '[%s]' "+shellquote.Word(text)).Output()
		require.NoError(t, err)
		assert.Equal(t, "["+text+"]", string(out))
	}
}
