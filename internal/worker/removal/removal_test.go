package removal

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/feature/featuretest"
	"github.com/andon/andon/internal/worker/session"
)

// noJobsOrBeads stands in for the other features, for a session that has neither.
type noJobsOrBeads struct{}

func (noJobsOrBeads) AnyRunning(*session.Session) bool                { return false }
func (noJobsOrBeads) StopAll(context.Context, *session.Session) error { return nil }

func (noJobsOrBeads) ReleaseForRemoval(context.Context, *session.Session, api.RemoveOptions) error {
	return nil
}

func newFeature(t *testing.T) (*Feature, *featuretest.Core) {
	t.Helper()
	deps, core := featuretest.NewDeps(t)
	return New(deps, noJobsOrBeads{}, nil, nil, noJobsOrBeads{}), core
}

func removeTask() api.Task {
	return api.Task{RunRef: api.RunRef{SessionID: "s"}, Work: api.Work{Remove: &api.RemoveOptions{}}}
}

func TestARemovalThatIsRepeatedStillSaysWhereTheWorkWent(t *testing.T) {
	f, core := newFeature(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	f.perform(cancelled, featuretest.OpenSession(t, f.Deps, session.Record{}), removeTask())
	receipt := filepath.Join(f.Machine.DataDir, "removals", "s.json")
	require.FileExists(t, receipt)
	result := api.Removal{KeptBranch: "andon/s"}
	require.NoError(t, session.WriteJSON(receipt, result))

	f.perform(t.Context(), featuretest.OpenSession(t, f.Deps, session.Record{}), removeTask())

	assert.Equal(t, []api.Payload{api.SessionRemoved{Removal: result}}, core.Events)
	assert.NoFileExists(t, receipt)
}

func TestAReceiptThatAKillLeftIsDeletedOnceItIsOld(t *testing.T) {
	f, _ := newFeature(t)
	receipt := f.receiptFile("s")
	require.NoError(t, session.WriteJSON(receipt, api.Removal{}))

	require.NoError(t, f.sweepReceipts(time.Now()))
	require.FileExists(t, receipt)
	require.NoError(t, f.sweepReceipts(time.Now().Add(2*maxReceiptAge)))
	assert.NoFileExists(t, receipt)
}

func TestAnOldReceiptIsIgnoredWhenAResumedSessionIsRemoved(t *testing.T) {
	f, core := newFeature(t)
	require.NoError(t, session.WriteJSON(f.receiptFile("s"), api.Removal{KeptBranch: "andon/old"}))
	s := featuretest.OpenSession(t, f.Deps, session.Record{Dir: t.TempDir()})

	f.perform(t.Context(), s, removeTask())

	assert.Equal(t, []api.Payload{api.SessionRemoved{}}, core.Events)
}
