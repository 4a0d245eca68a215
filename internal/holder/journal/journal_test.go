package journal_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/journal"
)

func TestEventsAreReadOnceAndInOrderWhateverTheirSize(t *testing.T) {
	path := journal.Path(t.TempDir())
	var length int64
	writer, err := journal.Create(path, func(grown int64) { length = grown })
	require.NoError(t, err)
	var written []api.Payload
	for i := range 20 {
		written = append(written, api.AgentWarned{Text: fmt.Sprint(i, "\n\u2028", strings.Repeat("x", 1<<i))})
	}
	writer.Append(written...)

	var read []api.Payload
	batches := 0
	for offset := int64(0); offset < length; batches++ {
		events, span, err := journal.Read(path, offset)
		require.NoError(t, err)
		require.NotEmpty(t, events)
		require.Equal(t, offset, span.From)
		read = append(read, events...)
		offset = span.To
	}
	assert.Equal(t, written, read)
	assert.Greater(t, batches, 1, "a long journal is read in batches")
}

func TestHalfWrittenLineIsLeftForNextTime(t *testing.T) {
	path := journal.Path(t.TempDir())
	events, _, err := journal.Read(path, 0)
	require.NoError(t, err, "before there is a journal")
	assert.Empty(t, events)

	const line = `{"type":"turn.started","payload":{}}` + "\n"
	require.NoError(t, os.WriteFile(path, []byte(line+line[:9]), 0o600))
	events, span, err := journal.Read(path, 0)
	require.NoError(t, err)
	assert.Len(t, events, 1)

	require.NoError(t, os.WriteFile(path, []byte(line+line), 0o600))
	events, _, err = journal.Read(path, span.To)
	require.NoError(t, err)
	assert.Equal(t, []api.Payload{api.TurnStarted{}}, events)
}

func TestDamagedLineDoesNotHideThoseAfterIt(t *testing.T) {
	path := journal.Path(t.TempDir())
	require.NoError(t, os.WriteFile(path, []byte("\x00\x00\n"+`{"type":"turn.started","payload":{}}`+"\n"), 0o600))

	events, _, err := journal.Read(path, 0)

	require.NoError(t, err)
	require.Len(t, events, 2)
	assert.Contains(t, fmt.Sprint(events[0]), "damaged")
	assert.Equal(t, api.TurnStarted{}, events[1])
}
