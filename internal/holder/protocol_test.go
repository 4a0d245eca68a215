package holder

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/jsonline"
	"github.com/andon/andon/internal/worker/runtime"
)

// fieldsByLevel lists the JSON fields that each protocol level added to a request.
// Holders of these levels are running on users' machines, so never edit a list: add a level.
var fieldsByLevel = [][]string{
	0: {
		"watch", "deltas", "stop", "signal", "await_raw",
		"typed.keys", "typed.mode",
		"instruct.id", "instruct.cancel", "instruct.rewind",
		"instruct.deliver.message_id", "instruct.deliver.text", "instruct.deliver.steer", "instruct.deliver.handover",
		"instruct.answer.escalation_id", "instruct.answer.decision", "instruct.answer.text",
		"instruct.configure.model", "instruct.configure.approvals", "instruct.configure.budget_usd", "instruct.configure.no_budget",
	},
	1: {"interrupt", "unsaved_from"},
}

// withOneField returns, by JSON path, a value of the type in which only that field is set.
func withOneField(t *testing.T, typ reflect.Type, path string) map[string]reflect.Value {
	t.Helper()
	values := map[string]reflect.Value{}
	switch typ.Kind() {
	case reflect.Pointer:
		for leaf, value := range withOneField(t, typ.Elem(), path) {
			values[leaf] = reflect.New(typ.Elem())
			values[leaf].Elem().Set(value)
		}
	case reflect.Struct:
		for field := range typ.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" && !field.Anonymous {
				name = field.Name
			}
			for leaf, value := range withOneField(t, field.Type, strings.Trim(path+"."+name, ".")) {
				values[leaf] = reflect.New(typ).Elem()
				values[leaf].FieldByIndex(field.Index).Set(value)
			}
		}
	case reflect.Slice:
		for leaf, value := range withOneField(t, typ.Elem(), path) {
			values[leaf] = reflect.Append(reflect.Zero(typ), value)
		}
	case reflect.Bool:
		values[path] = reflect.ValueOf(true).Convert(typ)
	case reflect.String:
		values[path] = reflect.ValueOf("set").Convert(typ)
	default:
		require.True(t, reflect.TypeFor[int]().ConvertibleTo(typ), "add a case for %s, the type of %s", typ, path)
		values[path] = reflect.ValueOf(1).Convert(typ)
	}
	return values
}

func TestEveryFieldOfARequestHasItsLevel(t *testing.T) {
	require.Len(t, fieldsByLevel, protocolLevel+1, "each level needs a list of its fields")
	requests := withOneField(t, reflect.TypeFor[request](), "")

	for level, fields := range fieldsByLevel {
		for _, field := range fields {
			require.Contains(t, requests, field, "running holders know this field, so it must keep its name")
			assert.Equal(t, level, requests[field].Interface().(request).requiredLevel(), "requiredLevel of %s", field)
			delete(requests, field)
		}
	}

	assert.Empty(t, slices.Sorted(maps.Keys(requests)), "an old holder would silently ignore these fields; follow the steps in protocol.go")
}

// standInHolder stands in for a holder of any level. It accepts every request, as a real one
// does if it merely ignores a field, and keeps all but those that ask for its status.
type standInHolder struct {
	client   Client
	received chan request
}

// startStandInHolder starts a stand-in that answers Watch with the given JSON fields.
func startStandInHolder(t *testing.T, status map[string]any) standInHolder {
	t.Helper()
	dir := shortTempDir(t)
	h := standInHolder{
		client:   Client{Folder: Folder(dir), Socket: filepath.Join(dir, "socket")},
		received: make(chan request, 16),
	}
	listener, err := jsonline.Listen(h.client.Socket)
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go jsonline.Serve(listener, maxRequestSize, func(req request, conn *jsonline.Conn) {
		if req.Watch {
			assert.NoError(t, conn.Send(status))
			return
		}
		h.received <- req
		assert.NoError(t, conn.Send(response{}))
	})
	return h
}

func TestAHolderThatReportsNoLevelGetsEveryRequestOfLevelZero(t *testing.T) {
	h := startStandInHolder(t, map[string]any{"run": 3, "end": map[string]any{"reason": api.Stopped}})
	ctx := t.Context()

	require.NoError(t, h.client.Instruct(ctx, api.Instruction{ID: 1, Deliver: &api.Delivery{Text: "hello"}}))
	require.NoError(t, h.client.Instruct(ctx, api.Instruction{ID: 2, Cancel: true}))
	require.NoError(t, h.client.NotifyInput(ctx, api.Input{Keys: "a"}))
	require.NoError(t, h.client.Signal(ctx, "SIGINT"))
	_, err := h.client.AwaitRawMode(ctx)
	require.NoError(t, err)
	require.NoError(t, h.client.Stop(ctx))
	last, err := h.client.Wait(ctx, func(runtime.State) {})

	require.NoError(t, err)
	assert.Equal(t, runtime.State{Run: 3, End: &api.SessionEnded{Reason: api.Stopped}}, last)
	assert.Len(t, h.received, 6)
}

func TestARequestThatTheHolderIsTooOldForIsRefusedAndNotSent(t *testing.T) {
	h := startStandInHolder(t, map[string]any{"run": 1})

	_, _, unsavedErr := h.client.UnsavedEvents(t.Context(), 0)
	interruptErr := h.client.Instruct(t.Context(), api.Instruction{Cancel: true})

	for _, err := range []error{unsavedErr, interruptErr} {
		require.True(t, api.HasCode(err, api.CodeHolderRefused), err)
		assert.Equal(t, "stop it and resume it", api.AsProblem(err).Hint)
	}
	assert.Empty(t, h.received)
}

func TestAHolderOfTheRequiredLevelOrAHigherOneGetsTheRequest(t *testing.T) {
	for _, level := range []int{1, protocolLevel + 1} {
		h := startStandInHolder(t, map[string]any{"run": 1, "level": level})

		require.NoError(t, h.client.Instruct(t.Context(), api.Instruction{Cancel: true}))

		assert.Equal(t, request{Interrupt: true}, <-h.received)
	}
}

func TestAHolderThatHasExitedIsGoneAndNotTooOld(t *testing.T) {
	client := Client{Socket: filepath.Join(shortTempDir(t), "socket")}
	assert.ErrorIs(t, client.Instruct(t.Context(), api.Instruction{Cancel: true}), runtime.ErrGone)
}

func TestAHolderReportsItsLevel(t *testing.T) {
	socket := filepath.Join(shortTempDir(t), "socket")
	h := newHolder("folder", launch{})
	require.NoError(t, serve(socket, h.handleWorkerRequest))
	client := Client{Socket: socket}

	assert.NoError(t, client.requireLevel(t.Context(), protocolLevel))
	assert.ErrorContains(t, client.requireLevel(t.Context(), protocolLevel+1), "stop it and resume it")
}

// shortTempDir is like t.TempDir, whose path is too long for a socket.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "holder") //nolint:usetesting // t.TempDir is too long to hold a socket
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	return dir
}
