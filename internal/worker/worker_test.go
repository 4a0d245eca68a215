package worker

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// resizable is a stand-in for a runtime.
type resizable struct{ runtime.Runtime }

func (resizable) ResizeSession(context.Context, string, api.Size) error { return nil }

func TestEveryLiveCallHasAHandler(t *testing.T) {
	assert.NoError(t, new(Worker).liveCalls().Check())
}

func TestASessionThatTheWorkerHasYetToFindAgainIsNotTakenForEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, answer := &session{id: "s"}, make(chan error)
		w := &Worker{sessions: map[string]*session{s.id: s}}
		w.attaching.Add(1)
		go func() { answer <- w.Resize(t.Context(), s.id, api.Size{}) }()
		synctest.Wait()

		s.setRun(&run{runtime: resizable{}})
		w.attaching.Done()
		assert.NoError(t, <-answer)
	})
}
