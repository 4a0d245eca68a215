//go:build heavy

package hints

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestHintsAboutBeadsWithTheRealBD(t *testing.T) { followBeadHints(t, harness.WithRealBeads) }

// Only the real bd finds a bead by a part of its id.
func TestTheBeadThatIsSuggestedForAPartOfAnIDStarts(t *testing.T) {
	a := harness.Start(t, harness.WithRealBeads())
	a.Beads.Add(harness.Bead{ID: "t-abcd"})
	refusal := failedStart(t, a, api.NewSession{Bead: "t-abc"}).Get().Error
	suggested := regexp.MustCompile(`did you mean (\S+)\?`).FindStringSubmatch(refusal)
	require.NotNil(t, suggested, refusal)

	s := harness.ShellOnBead(a, suggested[1])

	assert.Equal(t, "andon-"+s.ID, a.Beads.Get("t-abcd").Assignee)
}
