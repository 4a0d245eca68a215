package workerrpc

import (
	"context"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func TestCheckNamesTheCallsThatHaveNoHandler(t *testing.T) {
	live := liveStubs(nil)
	require.NoError(t, live.Check())

	live.Diff = nil
	live.Repo = nil
	assert.ErrorContains(t, live.Check(), "no handler: Diff, Repo")
}

func TestEveryLiveCallHasASignatureThatCanBeSent(t *testing.T) {
	errorType := reflect.TypeFor[error]()
	for field := range reflect.TypeFor[Live]().Fields() {
		t.Run(field.Name, func(t *testing.T) {
			function := field.Type
			sig := signatureOf(function)
			assert.Contains(t, []reflect.StructTag{``, `rpc:"nocancel"`}, field.Tag)
			assert.False(t, function.IsVariadic(), "take a slice instead")
			assert.Equal(t, reflect.TypeFor[context.Context](), function.In(0))
			assert.Equal(t, errorType, function.Out(function.NumOut()-1))
			assert.LessOrEqual(t, function.NumOut(), 2, "return a struct instead")

			sent := sig.args
			if sig.result != nil && sig.stream == nil {
				sent = append(sent, sig.result)
			}
			if sig.callback != nil {
				item := sig.callback.In(0)
				sent = append(sent, item)
				assert.Equal(t, reflect.FuncOf([]reflect.Type{item}, []reflect.Type{errorType}, false), function.In(function.NumIn()-1))
				assert.Nil(t, sig.result, "a call with a callback returns only an error")
			}
			for _, sentType := range sent {
				assert.NotEqual(t, reflect.Interface, sentType.Kind(), "JSON can't be decoded into %s", sentType)
				_, err := json.Marshal(reflect.New(sentType).Interface())
				assert.NoError(t, err)
			}
		})
	}
}

func TestEveryLiveCallReachesItsOwnHandler(t *testing.T) {
	// Each handler fails with a problem whose code is the name of its call.
	live := &Live{}
	for field, function := range reflect.ValueOf(live).Elem().Fields() {
		function.Set(reflect.MakeFunc(field.Type, func([]reflect.Value) []reflect.Value {
			problem := errorValue(api.Conflict(field.Name, "the handler was reached"))
			if field.Type.NumOut() == 1 {
				return []reflect.Value{problem}
			}
			return []reflect.Value{reflect.Zero(field.Type.Out(0)), problem}
		}))
	}
	ctx, _, worker := connect(t, live)

	for field, stub := range reflect.ValueOf(worker.Live()).Elem().Fields() {
		params := []reflect.Value{reflect.ValueOf(ctx)}
		for i := 1; i < field.Type.NumIn(); i++ {
			params = append(params, reflect.Zero(field.Type.In(i)))
		}
		err := lastError(stub.Call(params))
		assert.True(t, api.HasCode(err, field.Name), "%s returned %v", field.Name, err)
	}
}

// exampleWorker has a call of each kind: with a result, without one, with a callback and with a streamed result.
func exampleWorker() *Live {
	return &Live{
		IsUnmerged: func(_ context.Context, root string, _ api.Worktree) (bool, error) { return root == "/repo", nil },
		Resize:     func(context.Context, string, api.Size) error { return nil },
		Deltas: func(_ context.Context, sessionID string, send func(api.Delta) error) error {
			return send(api.Delta{Text: sessionID})
		},
		Recording: func(_ context.Context, _ string, format api.RecordingFormat) (api.Recording, error) {
			return api.Recording{ReadCloser: io.NopCloser(strings.NewReader(string(format))), Truncated: true}, nil
		},
	}
}

func TestArgumentsAndResultsCrossTheConnection(t *testing.T) {
	ctx, _, worker := connect(t, exampleWorker())
	live := worker.Live()

	unmerged, err := live.IsUnmerged(ctx, "/repo", api.Worktree{})
	require.NoError(t, err)
	assert.True(t, unmerged)

	assert.NoError(t, live.Resize(ctx, "s", api.Size{}))

	var deltas []api.Delta
	require.NoError(t, live.Deltas(ctx, "s", func(delta api.Delta) error {
		deltas = append(deltas, delta)
		return nil
	}))
	assert.Equal(t, []api.Delta{{Text: "s"}}, deltas)

	recording, err := live.Recording(ctx, "s", api.RawBytes)
	require.NoError(t, err)
	defer recording.Close()
	recorded, err := io.ReadAll(recording)
	require.NoError(t, err)
	assert.Equal(t, "raw", string(recorded))
	assert.True(t, recording.Truncated)
}

// A core and a worker of different releases depend on these exact messages.
func TestTheRepliesOfProtocolVersion1DoNotChange(t *testing.T) {
	_, _, worker := connect(t, exampleWorker())
	delta, err := json.Marshal(api.Delta{Text: "s"})
	require.NoError(t, err)

	for req, replies := range map[string][]string{
		`{"method": "IsUnmerged", "args": ["/repo", {}]}`: {`{"value": true}`},
		`{"method": "Resize", "args": ["s", {}]}`:         {`{}`},
		`{"method": "Deltas", "args": ["s"]}`:             {`{"more": true}`, `{"value": ` + string(delta) + `, "more": true}`, `{}`},
		`{"method": "Recording", "args": ["s", "raw"]}`:   {`{"value": true, "more": true}`, `{"value": "cmF3", "more": true}`, `{}`},
	} {
		stream, err := worker.peer.mux.OpenStream()
		require.NoError(t, err)
		require.NoError(t, writeMessage(stream, json.RawMessage(req)))
		for _, want := range replies {
			var got json.RawMessage
			require.NoError(t, readMessage(stream, &got))
			assert.JSONEq(t, want, string(got), req)
		}
		require.NoError(t, stream.Close())
	}
}

func TestAnUnknownCallOrABadArgumentIsRefused(t *testing.T) {
	ctx, _, worker := connect(t, exampleWorker())
	for code, req := range map[string]request[any]{
		api.CodeUnsupported: newRequest("FromALaterRelease"),
		api.CodeBadCall:     newRequest("Resize", "s", "not a size"),
	} {
		err := worker.peer.call(ctx, req, nil)
		assert.True(t, api.HasCode(err, code), "want %s, got %v", code, err)
	}
}

func TestInputFinishesAfterItsConnectionBreaks(t *testing.T) {
	started := make(chan struct{})
	proceed := make(chan struct{})
	handlerErr := make(chan error, 1)
	ctx, _, worker := connect(t, &Live{
		Input: func(ctx context.Context, _, _ string, _ api.Input) (bool, error) {
			close(started)
			<-proceed
			assert.Nil(t, ctx.Done(), "the handler's context can be cancelled")
			handlerErr <- ctx.Err()
			return false, nil
		},
	})
	go func() {
		<-started
		worker.Close()
	}()

	_, err := worker.Live().Input(ctx, "s", "key", api.Input{})
	close(proceed)
	assert.Equal(t, errWorkerLost, err)
	assert.NoError(t, <-handlerErr)
}
