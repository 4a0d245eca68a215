package worker

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

func TestARemovalThatIsRepeatedStillSaysWhereTheWorkWent(t *testing.T) {
	core := &recordingCore{}
	w := newTestWorker(t, core)
	task := api.Task{RunRef: api.RunRef{SessionID: "s"}, Work: api.Work{Remove: &api.RemoveOptions{}}}
	ended, end := context.WithCancel(t.Context())
	end()
	w.perform(ended, task)
	receipt, removal := filepath.Join(w.Host.DataDir, "removals", "s.json"), api.Removal{KeptBranch: "andon/s"}
	require.FileExists(t, receipt)
	require.NoError(t, session.WriteJSON(receipt, removal))

	w.perform(t.Context(), task)

	assert.Equal(t, []api.Payload{api.SessionRemoved{Removal: removal}}, core.events)
	assert.NoFileExists(t, receipt)
}

func TestAReceiptThatAKillLeftGoesOnceNoCoreCanWantIt(t *testing.T) {
	w := &Worker{Options: Options{Host: runtime.Host{DataDir: t.TempDir()}}}
	receipt := filepath.Join(w.receiptDir(), "s.json")
	require.NoError(t, session.WriteJSON(receipt, api.Removal{}))

	require.NoError(t, w.sweepReceipts(time.Now()))
	require.FileExists(t, receipt)
	require.NoError(t, w.sweepReceipts(time.Now().Add(2*receiptLife)))
	assert.NoFileExists(t, receipt)
}

func TestAnOldReceiptDoesNotStandForTheRemovalOfAResumedSession(t *testing.T) {
	core := &recordingCore{}
	w := newTestWorker(t, core)
	require.NoError(t, session.WriteJSON(filepath.Join(w.receiptDir(), "s.json"), api.Removal{KeptBranch: "andon/old"}))
	require.NoError(t, session.WriteJSON(filepath.Join(w.Host.SessionDir("s"), "record.json"), session.Record{Dir: t.TempDir()}))

	w.perform(t.Context(), api.Task{RunRef: api.RunRef{SessionID: "s"}, Work: api.Work{Remove: &api.RemoveOptions{}}})

	assert.Equal(t, []api.Payload{api.SessionRemoved{}}, core.events)
}
