package shellenv

import (
	"maps"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPathsInsideTheShellsProjectReachNoOther(t *testing.T) {
	home := t.TempDir()
	shop := home + "/shop"
	write(t, shop+"/.git", "")
	kept := Env{"HOME": home, "PWD": shop + "/web", "KEY": "key", "SIBLING": shop + "-2/x", "BACKUP": "/backup" + shop}
	env := Env{
		"PATH": shop + "/bin:/usr/bin", "LD_LIBRARY_PATH": "/lib:" + shop + "/lib", "PYTHONPATH": shop, "CFLAGS": "-I" + shop + "/include",
		"DATABASE_URL": "sqlite:///" + shop + "/db", "NODE_OPTIONS": "--require " + shop + "/hook.js",
	}
	maps.Copy(env, kept)
	maps.Copy(kept, Env{"PATH": "/usr/bin", "LD_LIBRARY_PATH": "/lib"})

	assert.Equal(t, kept, env.For(Project{Checkouts: []string{home + "/blog"}}))
	assert.Equal(t, env, env.For(Project{Checkouts: []string{shop}}))
}

func TestValuesFromTheProjectsEnvFilesReachNoOther(t *testing.T) {
	home := t.TempDir()
	shop, blog := home+"/shop", home+"/blog"
	write(t, home+"/.env", "ABOVE=1\n")
	write(t, blog+"/.env", "BOTH=1\n")
	write(t, shop+"/.git", "")
	write(t, shop+"/.env", "# it's COMMENTED=1\r\nA=a b # note\r\nB=\"x\ny\"\nC='$c'\nOVERRIDDEN=file\nBOTH=1\n")
	write(t, shop+"/.envrc", `use node; export D=1 E="pg://${D}/\"$A" F=${F:-6} PASSED=$PASSED PATH=$PWD/bin:$PATH`)
	write(t, shop+"/web/.env.local", "G = 7\n")
	require.NoError(t, syscall.Mkfifo(shop+"/.env.pipe", 0o600))
	kept := Env{"HOME": home, "PWD": shop + "/web", "PATH": "/bin", "ABOVE": "1", "BOTH": "1", "COMMENTED": "1", "OVERRIDDEN": "mine", "PASSED": "key"}
	env := Env{"A": "a b", "B": "x\ny", "C": "$c", "D": "1", "E": `pg://1/"a b`, "F": "6", "G": "7"}
	maps.Copy(env, kept)

	assert.Equal(t, kept, env.For(Project{Checkouts: []string{blog}}))
}

func TestTheHomeFolderIsNoProjectEvenInGit(t *testing.T) {
	home := t.TempDir()
	write(t, home+"/.git", "")
	write(t, home+"/.env", "KEY=key\n")
	write(t, home+"/scripts/.env", "OWN=1\n")
	elsewhere := Project{Checkouts: []string{t.TempDir()}}

	for _, here := range []string{home, home + "/.local", "/"} {
		env := Env{"HOME": home, "PWD": here, "KEY": "key", "PATH": home + "/.local/bin"}
		assert.Equal(t, env, env.For(elsewhere))
	}
	env := Env{"HOME": home, "PWD": home + "/scripts", "KEY": "key", "OWN": "1"}
	assert.Equal(t, Env{"HOME": home, "PWD": home + "/scripts", "KEY": "key"}, env.For(elsewhere))
}
