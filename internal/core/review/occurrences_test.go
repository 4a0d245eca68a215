package review

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

const patch = "--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@ func -9 +9\n a\n-x\n+  x\n b\n@@ -20,2 +20,3 @@\n c\n+x\n d\n"

func TestACommentRecordsEachLineWithItsTextOnItsOwnSide(t *testing.T) {
	first := api.Occurrence{Line: 2, Before: []string{"a"}, After: []string{"b"}}
	second := api.Occurrence{Line: 21, Before: []string{"c"}, After: []string{"d"}}
	assert.Equal(t, []api.Occurrence{first, second}, Occurrences(patch, api.NewComment{Line: 21, Excerpt: "x"}))
	assert.Equal(t, []api.Occurrence{first}, Occurrences(patch, api.NewComment{Line: 2, Excerpt: "x", Side: "old"}))
	assert.Nil(t, Occurrences(patch, api.NewComment{Line: 1, Excerpt: "x"}), "the line has other text")
}

func FuzzOccurrencesAreBoundedAndHaveTheCommentsLine(f *testing.F) {
	f.Add(patch, 2, "x")
	f.Fuzz(func(t *testing.T, patch string, line int, excerpt string) {
		found := Occurrences(patch, api.NewComment{Line: line, Excerpt: excerpt})
		assert.LessOrEqual(t, len(found), api.MaxOccurrences)
		assert.Equal(t, found != nil, slices.ContainsFunc(found, func(o api.Occurrence) bool { return o.Line == line }))
	})
}
