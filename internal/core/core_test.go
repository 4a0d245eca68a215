package core

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/datadir"
)

const secret = "hunter2"

func (f *fixture) filesWithSecret() (paths []string) {
	require.NoError(f.t, filepath.WalkDir(f.options.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if strings.Contains(string(text), secret) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestADataFolderHasOneCore(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	folder, err := datadir.Claim(t.Context(), dir, "")
	require.NoError(t, err)
	_, err = datadir.Claim(t.Context(), dir, "")
	assert.ErrorContains(t, err, "another core")
	assert.NoError(t, folder.Release())
}

func TestAnIdempotencyKeyActsOnceAtTheSameMomentAndAcrossARestart(t *testing.T) {
	f := newFixture(t)
	caller, request := auth.Caller{Actor: "operator", IdempotencyKey: "n"}, api.NewSession{Env: map[string]string{"KEY": secret}}
	answers := make([]api.Session, 10)
	var calls sync.WaitGroup
	for i := range answers {
		calls.Go(func() {
			var err error
			answers[i], err = f.CreateSession(f.ctx, caller, request)
			assert.NoError(t, err)
		})
	}
	calls.Wait()
	f.restart()
	repeat, err := f.CreateSession(f.ctx, caller, request)
	require.NoError(t, err)

	for _, answer := range answers {
		assert.Equal(t, repeat, answer)
	}
	_, err = f.CreateSession(f.ctx, caller, api.NewSession{Title: "another"})
	assert.ErrorIs(t, err, api.ErrNonceReused)
	assert.Len(t, f.events("session.created"), 1)
	assert.Len(t, f.filesWithSecret(), 1)
}

func TestEnvValuesReachTheWorkerAndNeverTheLog(t *testing.T) {
	f := newFixture(t)
	env := map[string]string{"KEY": secret}
	w, id := f.register("w"), f.create(api.NewSession{Env: env})
	task := w.takeTask()
	assert.Equal(t, env, task.Env)
	files := f.filesWithSecret()
	require.Len(t, files, 1)
	info, err := os.Stat(files[0])
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())

	require.NoError(t, w.finish(task, api.SessionEnded{Reason: api.Failed}))
	_, err = f.Remove(f.ctx, operator, id, api.RemoveOptions{})
	require.NoError(t, err)
	assert.Empty(t, f.filesWithSecret())
}

func TestEveryInputIsAuditedAndWhatWasTypedIsNotKept(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.startSession()
	require.NoError(t, f.Relay.Input(f.ctx, "browser", "1", id, api.Input{Keys: secret + "\r"}))
	f.assertCode(api.CodeUnsupported, f.Relay.Input(f.ctx, "operator", "2", id, api.Input{Mode: api.InputSignal, Keys: "SIGINT"}))
	f.assertCode("unknown_key", f.Relay.Input(f.ctx, "operator", "3", id, api.Input{Mode: api.InputKeys, Keys: secret}))

	audits := f.events("input.sent")
	require.Len(t, audits, 2)
	assert.EqualValues(t, 2, w.typed.Load())
	assert.Equal(t, "browser", audits[0].Actor)
	assert.Equal(t, api.InputSent{Mode: api.InputLiteral, Length: 8, Control: []string{"Enter"}}, audits[0].Payload)
	assert.Equal(t, api.InputSent{Mode: api.InputSignal, Length: 6, Control: []string{"SIGINT"}, Failed: api.CodeUnsupported}, audits[1].Payload)
	assert.Empty(t, f.filesWithSecret())
}

func TestARemovalReturnsItsWorkersAnswer(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.startSession()
	require.NoError(t, w.report(id, api.SessionEnded{Reason: api.Exited}))
	remove := func(answer api.Report) (api.Removal, error) {
		var working sync.WaitGroup
		defer working.Wait()
		working.Go(func() {
			task, err := f.Scheduler.Poll(f.ctx, w.Worker)
			assert.NoError(t, err)
			answer.RunRef, answer.Task, answer.Done = task.RunRef, &task.TaskRef, true
			assert.NoError(t, f.Scheduler.Report(f.ctx, w.Worker, answer))
		})
		return f.Remove(f.ctx, operator, id, api.RemoveOptions{})
	}

	_, err := remove(api.Report{Problem: api.Conflict(api.CodeUnsavedWork, "a.txt")})
	f.assertCode(api.CodeUnsavedWork, err)
	assert.Equal(t, api.Ended, f.status(id))

	kept := api.Removal{KeptBranch: "b"}
	removal, err := remove(api.Report{Events: []api.Payload{api.SessionRemoved{Removal: kept}}})
	require.NoError(t, err)
	assert.Equal(t, kept, removal)
	f.assertCode("unknown_session", f.Query.CheckSession(f.ctx, id))
	page, err := f.Query.Events(f.ctx, api.EventQuery{SessionID: id})
	require.NoError(t, err)
	assert.NotEmpty(t, page.Events, "its events stay")
}

func TestASessionThatIsBeingRemovedCanNotBeResumed(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.startSession()
	require.NoError(t, w.report(id, api.SessionEnded{Reason: api.Exited}))
	var removing sync.WaitGroup
	defer removing.Wait()
	removing.Go(func() {
		_, err := f.Remove(f.ctx, operator, id, api.RemoveOptions{})
		assert.NoError(t, err)
	})
	task := w.takeTask()

	_, err := f.Resume(f.ctx, operator, id)
	f.assertCode("being_removed", err)
	require.NoError(t, w.finish(task, api.SessionRemoved{}))
}

func TestTheCommentsOfAnUndeliveredReviewBecomeDraftsAgain(t *testing.T) {
	f := newFixture(t)
	id := f.create(api.NewSession{Agent: "pi"})
	draft, err := f.Review.SaveComment(f.ctx, operator, id, "", api.NewComment{Path: "a", Line: 1, Text: "why?"})
	require.NoError(t, err)
	_, err = f.Review.Send(f.ctx, operator, id, api.Review{})
	require.NoError(t, err)
	_, err = f.Stop(f.ctx, operator, id)
	require.NoError(t, err)

	list, err := f.Review.Comments(f.ctx, id)
	require.NoError(t, err)
	assert.Equal(t, []api.Comment{draft}, list.Comments)
}
