package inputlog

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// send passes an input to a log, and returns whether it was typed. The fake terminal returns outcome.
func send(l *Log, key, keys string, outcome error) (wasTyped bool, err error) {
	_, err = l.Once(key, "session", api.Input{Keys: keys}, func() error {
		wasTyped = true
		return outcome
	})
	return wasTyped, err
}

func TestConcurrentRepeatsAreTypedOnceEvenWithoutAFile(t *testing.T) {
	l := Open(filepath.Join(t.TempDir(), "missing", "inputs"))
	var times atomic.Int32
	var calls sync.WaitGroup
	for range 10 {
		calls.Go(func() {
			wasTyped, err := send(l, "key", "a", nil)
			assert.NoError(t, err)
			if wasTyped {
				times.Add(1)
			}
		})
	}
	calls.Wait()
	assert.EqualValues(t, 1, times.Load())
	_, err := send(l, "key", "b", nil)
	assert.ErrorIs(t, err, api.ErrNonceReused)
}

func TestARepeatIsTypedOnlyIfTheFirstTryWasRefused(t *testing.T) {
	for name, c := range map[string]struct {
		first, answer error
		typedAgain    bool
	}{
		"typed":         {nil, nil, false},
		"failed midway": {errors.New("tmux went away"), api.ErrInputUncertain, false},
		"refused":       {api.Conflict(api.CodeSessionEnded, "ended"), nil, true},
		"failed early":  {NotTypedError{api.Unavailable("away", "away")}, nil, true},
	} {
		for _, restarts := range []bool{false, true} {
			path := filepath.Join(t.TempDir(), "inputs")
			l := Open(path)
			_, err := send(l, "key", "a", c.first)
			require.Equal(t, c.first, err, name)
			if restarts {
				l = Open(path)
			}
			wasTyped, err := send(l, "key", "a", nil)
			assert.Equal(t, c.answer, err, name)
			assert.Equal(t, c.typedAgain, wasTyped, name)
		}
	}
}

func TestOnlyTheOldestKeysAreForgotten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "inputs")
	l := Open(path)
	for i := range Capacity + 10 {
		if i == Capacity+5 {
			l = Open(path)
		}
		_, err := send(l, strconv.Itoa(i), "a", nil)
		require.NoError(t, err)
	}
	l = Open(path)
	for i := 10; i < Capacity+10; i++ {
		wasTyped, _ := send(l, strconv.Itoa(i), "a", nil)
		require.False(t, wasTyped, i)
	}
	wasTyped, _ := send(l, "9", "a", nil)
	assert.True(t, wasTyped)
	assert.Len(t, l.byKey, Capacity)
}

func TestTheFileDoesNotDependOnWhatWasTyped(t *testing.T) {
	fileAfter := func(keys string) string {
		path := filepath.Join(t.TempDir(), "inputs")
		_, err := send(Open(path), "key", keys, nil)
		require.NoError(t, err)
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(data[:recordSize])
	}
	assert.Equal(t, fileAfter("a"), fileAfter("b"))
}

func FuzzARecordIsStoredAsItWasRead(f *testing.F) {
	f.Add(record{key: hash("key"), number: 7, state: typed}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) == recordSize {
			require.Equal(t, data, decode(data).encode())
		}
	})
}
