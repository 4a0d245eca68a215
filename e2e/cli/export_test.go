package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestPlaybackSeparatesFramesBeforeAndAfterAGivenTime(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-wait", "-lines", "1", "-exit", "0")
	moment := time.Now()
	require.NoError(t, a.Client.Resize(a.Context(), s.ID, api.Size{Cols: 70, Rows: 20}))
	s.Type("go")
	s.AwaitStatus(api.Ended)

	piece := harness.Must(a.Client.Playback(a.Context(), s.ID, api.PlaybackQuery{At: moment}))(t)

	texts := map[bool]string{}
	sizes := map[bool]api.Size{}
	for _, frame := range piece.Frames {
		later := frame.Time.After(moment)
		texts[later] += string(frame.Data)
		if frame.Size != nil {
			sizes[later] = *frame.Size
		}
	}
	assert.Equal(t, map[bool]string{false: "ready\r\n", true: "line 1\r\ndone\r\n"}, texts)
	assert.Equal(t, map[bool]api.Size{false: {Cols: api.DefaultCols, Rows: api.DefaultRows}, true: {Cols: 70, Rows: 20}}, sizes)
	assert.Empty(t, harness.Must(a.Client.Playback(a.Context(), s.ID, api.PlaybackQuery{Cursor: piece.Cursor}))(t).Frames)
	_, err := a.Client.Playback(a.Context(), s.ID, api.PlaybackQuery{Cursor: "what"})
	assert.True(t, api.HasCode(err, "bad_cursor"), err)
}

func TestADamagedRecordingIsExportedAsFarAsItGoesAndSaysSo(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-wait", "-lines", "1", "-exit", "0")
	s.Type("go")
	s.AwaitStatus(api.Ended)
	segments := harness.Must(filepath.Glob(filepath.Join(a.Data, "sessions", s.ID, "recording", "*")))(t)
	require.NoError(t, os.Truncate(segments[0], harness.Must(os.Stat(segments[0]))(t).Size()-1))

	result := a.Run("export", s.ID, "-o", a.Path("out.cast"))

	assert.Zero(t, result.Code)
	assert.Contains(t, result.Stderr, "the recording was cut short here")
	assert.Contains(t, a.ReadFile(a.Path("out.cast")), `"o","ready`)
	assert.Contains(t, a.Run("export", s.ID, "--format", "pdf").Stderr, "use asciicast, markdown or jsonl")
	assert.Contains(t, a.Run("export", s.ID, "-o", a.Path("nowhere/out.md")).Stderr, "can't write")
}

func TestAConversationIsExportedAsMarkdownAndAsEvents(t *testing.T) {
	c := chat.OpenPi(t, harness.Start(t, harness.WithPi()), api.Settings{Approvals: api.AutoApprove})
	c.Send("Show me\ntwo lines", chat.PiBash("echo '```'"), model.Say("That is **a fence**."))
	c.AwaitEvents("work.finished", 1)
	c.Stop()

	markdown := c.Andon.MustRun("export", c.ID, "--format", "markdown")
	assert.Contains(t, markdown, "## User\n\n> Show me\n> two lines\n\n")
	assert.Contains(t, markdown, "## pi\n\n**bash**\n\n````\necho '```'\n````\n\n````text\n```\n````\n\nThat is **a fence**.\n")

	before := c.Events()
	c.Andon.MustRun("export", c.ID, "-o", c.Andon.Path("events.jsonl"))
	var exported []api.Event
	for line := range strings.Lines(c.Andon.ReadFile(c.Andon.Path("events.jsonl"))) {
		exported = append(exported, harness.Decode[api.Event](t, line))
	}
	require.GreaterOrEqual(t, len(exported), len(before))
	assert.Equal(t, before, exported[:len(before)])
}
