package filesync

import (
	"bytes"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzATableThatIsAcceptedCanBeToldAsADelta(f *testing.F) {
	known := table{"same": claimedFile, "changed": claimedFile, "gone": {Mode: kindFolder}}
	tell := func(t table) *bytes.Buffer {
		var reported bytes.Buffer
		w := newWire(&reported)
		w.putDelta(t.deltaFrom(known.digests()))
		w.flush()
		return &reported
	}
	f.Add(tell(known).Bytes())
	f.Add(tell(table{"same": claimedFile, "changed": {Mode: kindLink, Size: 300, Sum: "other"}}).Bytes())
	f.Add([]byte("\x00\x01\x03new\x01\x02\x01s"))
	f.Add([]byte("\x00\xff\xff\x3f"))
	f.Fuzz(func(t *testing.T, answer []byte) {
		w := newWire(bytes.NewBuffer(bytes.Clone(answer)))
		heard := w.tableOver(known)
		assert.LessOrEqual(t, len(heard), len(known)+len(answer))
		if w.err != nil {
			return
		}
		w = newWire(tell(heard))
		again := w.tableOver(known)
		require.NoError(t, w.err)
		assert.Equal(t, heard.names(), again.names())
		assert.Equal(t, heard.digests(), again.digests())
	})
}

func FuzzASafeNameStaysInItsFolderAndOutOfGit(f *testing.F) {
	for _, name := range []string{"src/a.txt", "../a", "a/./b", "/a", "a/.GIT/config", `a\.git`, ".git. ", ".gitignore"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if isSafe(name) {
			assert.True(t, filepath.IsLocal(name) && path.Clean(name) == name && name != ".")
			assert.NotContains(t, strings.ToLower("/"+name+"/"), "/.git/")
		}
	})
}
