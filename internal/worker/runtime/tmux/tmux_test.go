package tmux_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/runtime/conformance"
	"github.com/andon/andon/internal/worker/runtime/tmux"
)

func TestMain(m *testing.M) {
	holder.RunIfAsked()
	goleak.VerifyTestMain(m)
}

func TestTmuxKeepsTheContract(t *testing.T) {
	conformance.Run(t, func(host runtime.Host) runtime.Runtime { return tmux.New(host) })
}

// The conformance suite skips what a runtime does not declare, so a lost capability would go unnoticed there.
func TestTmuxDeclaresEveryCapability(t *testing.T) {
	assert.ElementsMatch(t, []api.Capability{api.CanStream, api.CanInput, api.CanResize}, tmux.New(runtime.Host{}).Capabilities())
}

func TestMissingTmuxIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	err := tmux.New(runtime.Host{}).Check()
	assert.True(t, api.HasCode(err, "missing_tmux"), err)
	assert.ErrorContains(t, err, "install tmux")
}
