package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const awkward = `it's "a" \ $HOME %h <b> & ` + "`id`\né"

func FuzzALoginShellGivesTheCoreItsArgumentsUnchanged(f *testing.F) {
	f.Add("/opt/bin", "plain")
	f.Add(awkward, awkward)
	f.Fuzz(func(t *testing.T, path, arg string) {
		if strings.Contains(path+arg, "\x00") {
			return
		}
		shell := exec.Command("/bin/sh", "-c", script(path, []string{"/bin/sh", "-c", `printf '%s|%s' "$PATH" "$0"`, arg}))
		shell.Env = []string{"PATH=/login"}
		output, err := shell.Output()
		require.NoError(t, err)
		require.Equal(t, path+":/login|"+arg, string(output))
	})
}

// This test runs the plist's program directly. It does not use launchd.
func TestThePlistsProgramRunsTheCoreInALoginShell(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(home, "Library/Logs"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, ".profile"), []byte("export FROM=profile\n"), 0o600))
	var plist struct {
		Argv []string `xml:"dict>array>string"`
	}
	unit := launchd(home).unitFor("/opt/bin", []string{"/bin/sh", "-c", `printf '%s|%s' "$FROM" "$0" >&2`, awkward})
	require.NoError(t, xml.Unmarshal([]byte(unit), &plist))

	program := exec.Command(plist.Argv[0], plist.Argv[1:]...)
	program.Env = []string{"HOME=" + home, "SHELL=/bin/sh"}
	require.NoError(t, program.Run())

	log, err := os.ReadFile(filepath.Join(home, "Library/Logs/andon.log"))
	require.NoError(t, err)
	assert.Contains(t, string(log), "profile|"+awkward)
}
