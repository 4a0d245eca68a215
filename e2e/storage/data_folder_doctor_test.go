package storage

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

func TestDoctorFailsAMovedDataFolderUntilItsHintIsFollowed(t *testing.T) {
	a := harness.Start(t)
	harness.RunSession(t, a, harness.Script("true"))
	a.Interrupt()
	require.NoError(t, os.Rename(a.Data, a.Path("moved")))
	useDataFolder(a, a.Path("moved"))

	report := a.Run("doctor").Stdout

	require.Regexp(t, `fail +data +the data folder .* was at `, report)
	followLinkHint(t, a, harness.Result{Stderr: report})
	assert.Regexp(t, `ok +data `, a.Run("doctor").Stdout)
}

func TestADataFolderBehindABrokenLinkIsNamedAsSuch(t *testing.T) {
	a := harness.Install(t)
	link := a.Path("link")
	target := a.Path("unmounted")
	require.NoError(t, os.Symlink(target, link))

	for _, dir := range []string{link, link + "/andon"} {
		useDataFolder(a, dir)
		for _, command := range [][]string{{"doctor"}, {"--no-open"}, {"serve"}} {
			result := a.Run(command...)
			assert.NotZero(t, result.Code, command)
			assert.Contains(t, result.Stdout+result.Stderr, link+" is a broken symbolic link to "+target, command)
		}
	}

	require.NoError(t, os.Mkdir(target, 0o700))
	a.Restart()
}
