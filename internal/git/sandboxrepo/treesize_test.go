package sandboxrepo

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzEveryEntryOfATreeIsCountedWhateverFollowsIt(f *testing.F) {
	f.Add("a b", []byte("\x00 40000 x\x00"), []byte("100644 cut\x00short"))
	f.Fuzz(func(t *testing.T, name string, id, rest []byte) {
		const idSize = 20
		name = fileName(name)
		id = append(id, make([]byte, idSize)...)[:idSize]
		content := fmt.Appendf(nil, "100644 %[1]s\x00%[2]s40000 %[1]s\x00%[2]s", name, id)
		want := &treeStats{files: 2, bytes: 2 * int64(len(name)), subtrees: []subtree{{hex.EncodeToString(id), int64(len(name))}}}
		assert.Equal(t, want, parseTree(content, idSize))

		longer := parseTree(append(content, rest...), idSize)
		assert.Equal(t, want.subtrees, longer.subtrees[:1])
		assert.LessOrEqual(t, longer.files-want.files, int64(len(rest)/idSize))
	})
}

// fileName turns any text into a valid name for a tree entry.
func fileName(text string) string {
	return strings.NewReplacer("/", "", "\x00", "", "\\", "").Replace(strings.ToValidUTF8(text[:min(len(text), 100)], "")) + "_"
}
