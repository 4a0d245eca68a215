package gitcmd_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/gittest"
)

func FuzzGitReadsAQuotedValueBack(f *testing.F) {
	for _, seed := range []string{"Ada", ` a "b" \ ; #c `, "a\n[core]\nbare = true", "tab\t\r", "項\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\x00", "") // No name or setting can contain a NUL.
		cmd := exec.Command("git", "config", "--file=-", "-z", "--list")
		cmd.Env = gittest.CleanEnv
		cmd.Stdin = strings.NewReader("[a " + gitcmd.QuoteConfig(text) + "]\nb = " + gitcmd.QuoteConfig(text) + "\n")
		out, err := cmd.Output()
		require.NoError(t, err)
		text = strings.ReplaceAll(text, "\n", " ")
		assert.Equal(t, "a."+text+".b\n"+text+"\x00", string(out))
	})
}
