package feature

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

// fixed is a feature with the given handlers.
type fixed Handlers

func (f fixed) Handlers() Handlers { return Handlers(f) }

func stopFeature() fixed {
	return fixed{Tasks: Tasks{api.StopTask: func(context.Context, *session.Session, api.Task) {}}}
}

func resizeFeature() fixed {
	return fixed{Live: workerrpc.Live{Resize: func(context.Context, string, api.Size) error { return nil }}}
}

func TestTasksAndLiveCallsWithoutAHandlerAreNamed(t *testing.T) {
	set, err := NewSet([]Feature{stopFeature(), resizeFeature()})
	require.NoError(t, err)

	err = set.Check()

	require.ErrorContains(t, err, "api.Work.Rewind")
	require.ErrorContains(t, err, "Playback")
	assert.NotContains(t, err.Error(), "api.Work.Stop")
	assert.NotContains(t, err.Error(), "Resize")
}

func TestTwoHandlersOfOneTaskOrLiveCallAreRefused(t *testing.T) {
	for name, twice := range map[string]Feature{"stop": stopFeature(), "Resize": resizeFeature()} {
		_, err := NewSet([]Feature{twice, twice})
		assert.ErrorContains(t, err, name)
	}
}
