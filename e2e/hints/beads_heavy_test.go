//go:build heavy

package hints

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestTheRealBDCommandInAHintLetsTheBeadStart(t *testing.T) {
	a := harness.Start(t, harness.WithRealBeads())
	a.Beads.Add(harness.Bead{ID: "t-done", Status: "closed"}, harness.Bead{ID: "t-hers", Status: "in_progress", Assignee: "ann"},
		harness.Bead{ID: "t-one"}, harness.Bead{ID: "t-two"}, harness.Bead{ID: "t-next", BlockedBy: []string{"t-one", "t-two"}})

	assert.Contains(t, harness.RunQuotedCommand(t, a, failedStart(t, a, api.NewSession{Bead: "t-none"}).Get().Error), "t-one")
	for _, id := range []string{"t-done", "t-hers", "t-next"} {
		s := failedStart(t, a, api.NewSession{Bead: id})
		harness.RunQuotedCommand(t, a, s.Get().Error)
		resumeUntilRunning(t, a, s)
		assert.Equal(t, "andon-"+s.ID, a.Beads.Get(id).Assignee, id)
	}
}
