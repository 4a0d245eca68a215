package standin_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/runtime/conformance"
	"github.com/andon/andon/internal/worker/runtime/standin"
	"github.com/andon/andon/internal/worker/runtime/tmux"
)

func TestMain(m *testing.M) {
	holder.RunIfAsked()
	goleak.VerifyTestMain(m)
}

func polled(host runtime.Host) runtime.Runtime { return standin.Without(tmux.New(host), api.CanStream) }

func readOnly(host runtime.Host) runtime.Runtime {
	return standin.Without(tmux.New(host), api.CanInput, api.CanResize)
}

func TestPolledStandInKeepsTheContract(t *testing.T) {
	t.Parallel()
	assert.ElementsMatch(t, []api.Capability{api.CanInput, api.CanResize}, polled(runtime.Host{}).Capabilities())
	conformance.Run(t, polled)
}

func TestReadOnlyStandInKeepsTheContract(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []api.Capability{api.CanStream}, readOnly(runtime.Host{}).Capabilities())
	conformance.Run(t, readOnly)
}
