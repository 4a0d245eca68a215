package storage

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/storefile"
)

// assertAppendsSurviveAFullDisk sends messages until one is refused. Then it frees the space,
// and checks that exactly the acknowledged messages are stored.
func assertAppendsSurviveAFullDisk(t *testing.T, a *harness.Andon, s *harness.Session, free func()) {
	t.Helper()
	var acknowledged []string
	send := func() error {
		text := fmt.Sprint(len(acknowledged), strings.Repeat(".", 30_000))
		err := harness.ErrorOf(a.Client.SendMessage(a.Context(), s.ID, text))
		if err == nil {
			acknowledged = append(acknowledged, text)
		}
		return err
	}
	var err error
	for err == nil && len(acknowledged) < 100 {
		err = send()
	}
	harness.AssertRefused(t, err, http.StatusInsufficientStorage, "storage_full")
	assert.Equal(t, acknowledged, s.MessageTexts())

	free()
	require.NoError(t, send())
	a.Kill()
	a.Restart()
	require.NoError(t, send())

	assert.Equal(t, acknowledged, s.MessageTexts())
	var verdict string
	require.NoError(t, storefile.Open(t, a).QueryRow("PRAGMA integrity_check").Scan(&verdict))
	assert.Equal(t, "ok", verdict)
}

func TestAWriteThatFailsPartwayIsNotAcknowledged(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	s := a.Create(api.NewSession{})
	assertAppendsSurviveAFullDisk(t, a, s, storefile.LimitSize(t, a, 250_000))
}

func TestWhatHappensWhileTheLogIsFullIsLoggedAfterwards(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	exiting := a.Puppet("-wait", "-exit", "6")
	pids := harness.ProcessesOf(t, exiting)
	free := storefile.LimitSize(t, a, 0)

	input := a.Request("POST", "/sessions/"+s.ID+"/input", `{"keys": "once"}`)
	assert.Equal(t, http.StatusInsufficientStorage, a.Do(input).Status)
	exiting.Tmux().Run("send-keys", "Enter")
	a.Await("the session's processes to end", func() bool { return !harness.IsAlive(pids[0]) })
	free()

	assert.Equal(t, new(6), exiting.AwaitStatus(api.Ended).ExitCode)
	input.Body = harness.Must(input.GetBody())(t)
	assert.Equal(t, http.StatusNoContent, a.Do(input).Status)
	assert.Len(t, s.Events("input"), 1)
	s.Type(".")
	s.AwaitTyped("once.")
}
