package jsonfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAValueIsReadBackAndOnlyItsOwnerCanReadIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "names.json")
	var names []string
	require.ErrorIs(t, Read(path, &names), fs.ErrNotExist)

	require.NoError(t, Write(path, []string{"a", "b"}))
	require.NoError(t, Read(path, &names))
	assert.Equal(t, []string{"a", "b"}, names)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
}

func TestOverwritingWithAShorterValueLeavesValidJSON(t *testing.T) {
	path := filepath.Join(t.TempDir(), "name.json")
	const old = `"a long value"`
	require.NoError(t, os.WriteFile(path, []byte(old), 0o600))

	require.NoError(t, overwrite(path, []byte(`"short"`), len(old)))
	var name string
	require.NoError(t, Read(path, &name))
	assert.Equal(t, "short", name)
}

func TestADamagedFileIsNamedInTheError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "damaged.json")
	require.NoError(t, os.WriteFile(path, []byte("{"), 0o600))
	assert.ErrorContains(t, Read(path, new(any)), path)
}
