//go:build heavy

package hints

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

// These tests are heavy because they wait for Andon's real timeouts.

func TestSessionsGoOnWhenAStuckCoreIsKilledAsItsHintSays(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker)
	s := a.Puppet()
	s.Type("before ")
	a.Core().Signal(syscall.SIGSTOP)
	t.Cleanup(func() {
		if !a.Core().Exited() {
			a.Kill()
		}
	})

	refusal := a.Run("shutdown")
	require.Contains(t, refusal.Stderr, "it is safe to kill it")
	harness.RunQuotedCommand(t, a, refusal.Stderr)
	a.Core().Wait()
	a.Restart()

	s.Type("after")
	s.AwaitTyped("before after")
}

func TestACoreThatIsStuckAsItStartsIsExplainedAndEndedAsItsHintSays(t *testing.T) {
	a := harness.Install(t, harness.WithoutDocker)
	command := startStuckCore(t, a)

	// The command gives up after a minute, which is as long as Wait would wait.
	require.Eventually(t, command.Exited, 3*harness.Timeout, 100*time.Millisecond)
	refusal := command.Wait()
	harness.AssertFails(t, refusal, 1, "the core has not answered")
	harness.RunQuotedCommand(t, a, refusal.Stderr)

	log := hintedLog(t, refusal.Stderr)
	a.Await("the log to show where the core was stuck", func() bool { return strings.Contains(a.ReadFile(log), "config.Load") })
	assert.Contains(t, a.MustRun(), "#code=")
}
