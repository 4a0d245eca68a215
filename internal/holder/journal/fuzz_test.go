package journal

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"type":"agent.warning","payload":{"text":"a"}}` + "\nnull\n{\"type\":\"later.kind\"}\n\n{"))
	path := Path(f.TempDir())
	f.Fuzz(func(t *testing.T, damage []byte) {
		journal := slices.Concat(damage, []byte("\n"+`{"type":"`+api.AgentWarned{}.EventType()+`","payload":{"text":"last"}}`+"\n"))
		require.NoError(t, os.WriteFile(path, journal, 0o600))
		var events []api.Payload
		for at := int64(0); at < int64(len(journal)); {
			more, span, err := Read(path, at)
			require.NoError(t, err)
			require.Greater(t, span.To, at)
			events = append(events, more...)
			at = span.To
		}
		require.Len(t, events, bytes.Count(journal, []byte("\n")))
		assert.NotContains(t, events, nil)
		assert.Equal(t, api.AgentWarned{Text: "last"}, events[len(events)-1])
	})
}
