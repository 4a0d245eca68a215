// Package job is the worker's feature that runs a command in a session's folder, beside its agent.
// Start reading at Feature.perform.
//
// A job is a run of its own in the session's runtime, so it outlives the worker. After a restart the core
// hands out the job's task again, and the runtime finds that the job has been started already.
package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording"
	"github.com/andon/andon/internal/lib/jsonfile"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

const codeNoFolder = "job_without_folder"

// Changes counts a session's changes and reports the totals.
type Changes interface {
	Count(ctx context.Context, s *session.Session, run api.RunRef)
}

// Beads finds out what a session has done to beads.
type Beads interface {
	ScheduleScan(ctx context.Context, s *session.Session)
}

// Checkpoints saves a session's files in the background.
type Checkpoints interface {
	SaveSoon(s *session.Session)
}

// Feature runs jobs. A job can change files and beads, so when a job ends, this feature calls the features for
// changes, beads and checkpoints.
type Feature struct {
	feature.Deps
	changes     Changes
	beads       Beads
	checkpoints Checkpoints
	starting    startingJobs
}

// New returns the feature.
func New(deps feature.Deps, changes Changes, beads Beads, checkpoints Checkpoints) *Feature {
	return &Feature{Deps: deps, changes: changes, beads: beads, checkpoints: checkpoints}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Tasks:      feature.Tasks{api.JobTask: f.perform},
		Live:       workerrpc.Live{JobOutput: f.readOutput},
		WatchTasks: &f.starting,
	}
}

func resultFile(s *session.Session, jobID string) string {
	return filepath.Join(s.Dir, "jobs", jobID+".json")
}

func outputFile(s *session.Session, jobID string) string {
	return filepath.Join(s.Dir, "jobs", jobID+".log")
}

func (f *Feature) perform(ctx context.Context, s *session.Session, task api.Task) {
	result := f.runOnce(ctx, s, task)
	if accepted := f.Reporter.Finish(ctx, task, nil, result); accepted {
		f.removeRunFolder(ctx, task.Job.ID) // The folder still exists if the result could not be saved.
	}
	f.beads.ScheduleScan(ctx, s)
	f.checkpoints.SaveSoon(s)
}

// runOnce returns a job's saved result if there is one. Otherwise it runs the job, and saves the result.
func (f *Feature) runOnce(ctx context.Context, s *session.Session, task api.Task) api.JobFinished {
	id := task.Job.ID
	file := resultFile(s, id)
	var result api.JobFinished
	if err := jsonfile.Read(file, &result); err != nil || result.State == "" {
		reserveSpace(file)
		result = resultOf(f.startAndWait(ctx, s, task))
		result.ID = id
		// Until the result is on disk or with the core, only the run's folder keeps the job from starting again.
		if ctx.Err() != nil {
			return result
		}
		if err := jsonfile.Write(file, result); err != nil {
			return result
		}
	}
	f.removeRunFolder(ctx, id)
	return result
}

func (f *Feature) removeRunFolder(ctx context.Context, jobID string) {
	report.LogFailure(ctx, "clean up after a job", os.RemoveAll(f.Machine.SessionDir(jobID)), "job", jobID)
}

// reserveSpace creates an empty result file before the job starts, since the job may fill the disk.
// It ignores failures, because a job must be able to start on a full disk, for example to delete files.
func reserveSpace(file string) {
	if _, err := os.Lstat(file); err == nil {
		return
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err == nil {
		_ = os.WriteFile(file, []byte("{}"), 0o600)
	}
}

func resultOf(end api.SessionEnded, err error) api.JobFinished {
	switch {
	case err != nil:
		return api.JobFinished{State: api.JobFailed, Error: err.Error()}
	case end.Reason == api.Exited:
		return api.JobFinished{State: api.JobExited, ExitCode: end.ExitCode}
	}
	return api.JobFinished{State: api.JobFailed, Error: cmp.Or(end.Error, "it was "+string(end.Reason))}
}

func (f *Feature) startAndWait(ctx context.Context, s *session.Session, task api.Task) (api.SessionEnded, error) {
	j, err := f.start(ctx, s, task)
	f.starting.remove(task)
	if err != nil {
		return api.SessionEnded{}, err
	}
	defer runningIn(s).remove(j)
	last, err := j.runtime.Wait(ctx, j.id, func(runtime.State) {})
	if err != nil {
		return api.SessionEnded{}, err
	}
	f.Lifetime.Go(func(ctx context.Context) { f.changes.Count(ctx, s, task.RunRef) })
	return *last.End, j.runtime.Destroy(ctx, j.id)
}

func (f *Feature) start(ctx context.Context, s *session.Session, task api.Task) (*runningJob, error) {
	s.TaskLock.Lock() // A stop or a removal must not run at the same time as the start.
	defer s.TaskLock.Unlock()
	rec := s.Record()
	if rec.Dir == "" {
		return nil, api.Failure(codeNoFolder, "the session has no folder to run it in")
	}
	rt, err := f.Machine.Runtime(rec.Runtime)
	if err != nil {
		return nil, err
	}
	settings, err := f.Machine.Config()
	if err != nil {
		return nil, err
	}
	id := task.Job.ID
	request := session.SpecRequest{Task: task, Created: task.Job.Session, Record: rec, Runtime: rt, Settings: settings}
	command := session.Command{Argv: task.Job.Command, Run: 1, OutputFile: outputFile(s, id), Timeout: api.JobTimeLimit}
	spec, _, err := f.Machine.CommandSpec(request, command)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(command.OutputFile), 0o700); err != nil {
		return nil, err
	}
	if err := rt.Start(ctx, id, spec); err != nil {
		if ctx.Err() == nil {
			report.LogFailure(ctx, "clean up after a job that did not start", rt.Destroy(ctx, id), "job", id)
			f.removeRunFolder(ctx, id)
		}
		return nil, err
	}
	return runningIn(s).add(id, rt), nil
}

// readOutput reads a job's output from an offset. A negative offset reads the end of it.
func (f *Feature) readOutput(_ context.Context, sessionID, jobID string, offset int64) (api.JobOutput, error) {
	s, err := f.Sessions.Open(sessionID)
	if err != nil {
		return api.JobOutput{}, err
	}
	file, err := os.Open(outputFile(s, jobID))
	if errors.Is(err, fs.ErrNotExist) {
		return api.JobOutput{}, nil
	}
	if err != nil {
		return api.JobOutput{}, err
	}
	defer file.Close()
	length, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return api.JobOutput{}, err
	}
	if offset < 0 {
		offset = max(length-api.MaxText, 0)
	}
	text, err := io.ReadAll(io.NewSectionReader(file, offset, api.MaxText))
	text = text[:len(text)-recording.PartialRune(text)]
	return api.JobOutput{Output: string(text), Offset: offset, Next: offset + int64(len(text))}, err
}
