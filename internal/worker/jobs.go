package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording"
	"github.com/andon/andon/internal/lib/jsonfile"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// job is a command that runs beside a session, as a run of its own in the same
// runtime. So it outlives us too: its task is leased again, and finds it started.
type job struct {
	id      string
	runtime runtime.Lifecycle
	done    chan struct{}
}

func jobFile(jobID, suffix string) string { return filepath.Join("jobs", jobID+suffix) }

func (w *Worker) runJob(ctx context.Context, s *session.Session, task api.Task) (result api.JobFinished) {
	id := task.Job.ID
	file := filepath.Join(s.Dir, jobFile(id, ".json"))
	if jsonfile.Read(file, &result) != nil || result.State == "" {
		reserveResult(file)
		result = resultOf(w.awaitJob(ctx, s, task))
		result.ID = id
		// The run's folder is what keeps it from starting again, until the result or the core does.
		if ctx.Err() != nil || saveResult(file, result) != nil {
			return result
		}
	}
	removeJobFolder(ctx, w.Host, id)
	return result
}

func removeJobFolder(ctx context.Context, host runtime.Host, id string) {
	report.LogFailure(ctx, "clear up after a job", os.RemoveAll(host.SessionDir(id)), "job", id)
}

// reserveResult takes the space for a job's result now, since the job itself may fill the disk.
func reserveResult(file string) {
	if _, err := os.Lstat(file); err != nil && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, []byte("{}"), 0o600) // The job may be the one that frees some space.
	}
}

func saveResult(file string, result api.JobFinished) error {
	return jsonfile.Write(file, result)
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

func (w *Worker) awaitJob(ctx context.Context, s *session.Session, task api.Task) (api.SessionEnded, error) {
	j, err := w.startJob(ctx, s, task)
	w.dueJobs.arrive(task)
	if err != nil {
		return api.SessionEnded{}, err
	}
	defer func() {
		stateOf(s).jobsMu.Lock()
		defer stateOf(s).jobsMu.Unlock()
		delete(stateOf(s).jobs, j.id)
		close(j.done)
	}()
	last, err := j.runtime.Wait(ctx, j.id, func(runtime.State) {})
	if err != nil {
		return api.SessionEnded{}, err
	}
	w.running.Go(func() { w.count(ctx, s, task.RunRef) })
	return *last.End, j.runtime.Destroy(ctx, j.id)
}

func (w *Worker) startJob(ctx context.Context, s *session.Session, task api.Task) (*job, error) {
	s.Tasks.Lock() // so that a stop or a removal comes wholly before or after
	defer s.Tasks.Unlock()
	rec, _ := s.Current()
	if rec.Dir == "" {
		return nil, errors.New("the session has no folder to run it in")
	}
	r, err := w.machine.Runtime(rec.Runtime)
	if err != nil {
		return nil, err
	}
	settings, err := w.Config()
	if err != nil {
		return nil, err
	}
	j := &job{id: task.Job.ID, runtime: r, done: make(chan struct{})}
	output := filepath.Join(s.Dir, jobFile(j.id, ".log"))
	if err := os.MkdirAll(filepath.Dir(output), 0o700); err != nil {
		return nil, err
	}
	request := session.SpecRequest{Task: task, Created: task.Job.Session, Record: rec, Runtime: r, Settings: settings}
	spec, _, err := w.machine.CommandSpec(request, session.Command{Argv: task.Job.Command, Run: 1, OutputFile: output, Timeout: api.JobTimeLimit})
	if err != nil {
		return nil, err
	}
	if err := r.Start(ctx, j.id, spec); err != nil {
		if ctx.Err() == nil {
			report.LogFailure(ctx, "clear up after a job that did not start", r.Destroy(ctx, j.id), "job", j.id)
			removeJobFolder(ctx, w.Host, j.id)
		}
		return nil, err
	}
	stateOf(s).jobsMu.Lock()
	defer stateOf(s).jobsMu.Unlock()
	if stateOf(s).jobs == nil {
		stateOf(s).jobs = map[string]*job{}
	}
	stateOf(s).jobs[j.id] = j
	return j, nil
}

func runningJobs(s *session.Session) []*job {
	stateOf(s).jobsMu.Lock()
	defer stateOf(s).jobsMu.Unlock()
	return slices.Collect(maps.Values(stateOf(s).jobs))
}

func stopJobs(s *session.Session, ctx context.Context) error {
	running := runningJobs(s)
	for _, j := range running {
		if err := j.runtime.Stop(ctx, j.id); err != nil {
			return err
		}
	}
	for _, j := range running {
		<-j.done
	}
	return nil
}

// JobOutput reads what a job has written, from an offset or, given a negative one, the end.
func (w *Worker) JobOutput(_ context.Context, sessionID, jobID string, offset int64) (api.JobOutput, error) {
	s, err := w.sessions.Open(sessionID)
	if err != nil {
		return api.JobOutput{}, err
	}
	file, err := os.Open(filepath.Join(s.Dir, jobFile(jobID, ".log")))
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
