package soak_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func (r *installation) initRepo(name string) string {
	repo := r.Path(filepath.Join(reposFolder, name))
	r.WriteFile(filepath.Join(repo, "README.md"), "hello\n")
	r.Git(r.Home, "init", "--initial-branch=main", repo)
	r.Commit(repo, "Start")
	return repo
}

// newRepo creates a repository whose check records each of its runs. The checkout has an untracked file of the user's.
func (r *installation) newRepo(name string) string {
	repo := r.initRepo(name)
	r.WriteFile(filepath.Join(repo, "mine"), "mine\n")
	r.WriteFile(r.Config, r.ReadFile(r.Config)+fmt.Sprintf("[[repos]]\npath = %q\ncheck = 'echo >> \"$HOME/checks-$ANDON_SESSION\"'\n", repo))
	return repo
}

// author is a session that repeatedly appends a line to its files and lands the change. It records what Andon acknowledged.
type author struct {
	*installation
	name, repo string
	session    *harness.Session
	events     *tail

	text    string
	commits []string // each as its id and its subject

	failedJobs, failedLandings int
}

func (r *installation) newAuthor(at placement, repo, name string) *author {
	a := &author{installation: r, name: name, repo: repo}
	a.session, a.events = r.open(at, api.NewSession{Repo: repo, Command: []string{harness.PuppetPath(r.t)}})
	return a
}

func (a *author) write(ctx context.Context, n int) error {
	a.text += fmt.Sprintln(n)
	return a.disks.retry(ctx, func() error {
		_, err := retryCall(ctx, func(ctx context.Context) (any, error) {
			return nil, a.Client.WriteFile(ctx, a.session.ID, a.name+".written", []byte(a.text))
		})
		return err
	})
}

// appendByJob appends a line by running a job. A second run would show in the file, so a job that fails must not have run.
func (a *author) appendByJob(ctx context.Context, n int) error {
	job := api.NewJob{Command: api.Command{"sh", "-c", fmt.Sprintf("until echo %d 2>&- >> %s.appended; do sleep 0.1; done", n, a.name)}}
	if _, err := retryCall(ctx, func(ctx context.Context) (api.Job, error) { return a.Client.StartJob(ctx, a.session.ID, job) }); err != nil {
		return err
	}
	finished, err := next[api.JobFinished](ctx, a.events)
	if err == nil && finished.State != api.JobExited {
		a.failedJobs++
		return fmt.Errorf("the job failed: %+v", finished)
	}
	return err
}

// land asks for a landing and waits for it. It returns the failure, if the landing was refused.
func (a *author) land(ctx context.Context, n int) (*api.LandFailed, error) {
	request := api.NewLanding{Message: fmt.Sprint(a.name, " ", n)}
	if _, err := retryCall(ctx, func(ctx context.Context) (api.Landing, error) { return a.Client.Land(ctx, a.session.ID, request) }); err != nil {
		return nil, err
	}
	var failure *api.LandFailed
	_, err := a.events.until(ctx, func(p api.Payload) bool {
		switch p := p.(type) {
		case api.LandSucceeded:
			a.commits = append(a.commits, p.Commit+" "+request.Message)
		case api.LandFailed:
			failure = &p
			a.failedLandings++
		default:
			return false
		}
		return true
	})
	return failure, err
}

func (a *author) audit(t *testing.T, files ...string) {
	t.Helper()
	assert.Equal(t, a.commits, strings.Split(a.Git(a.repo, "log", "--reverse", "--format=%H %s", "--grep", "^"+a.name, "main"), "\n"))
	for _, file := range files {
		assert.Equal(t, a.text, a.ReadFile(filepath.Join(a.repo, a.name+file)))
	}
	for file := range strings.FieldsSeq(a.Git(a.repo, "ls-files")) {
		assert.Contains(t, []string{".md", ".written", ".appended"}, filepath.Ext(file), "a stray file has landed")
	}
	assert.Equal(t, "?? mine", a.Git(a.repo, "status", "--short"))
	for _, eventType := range []string{"file.written", "land.succeeded"} {
		assert.Len(t, a.session.Events(eventType), len(a.commits), eventType)
	}
	a.Git(a.repo, "fsck", "--no-dangling")
}

// landingLoad returns a load that edits files, both through the API and with a job, and lands them.
// A landing may fail only on a full disk.
func (r *installation) landingLoad(at placement, repo, name string) *load {
	a := r.newAuthor(at, repo, name)
	return &load{
		name: fmt.Sprintf("%s lander, %s", name, at.name),
		pace: 200 * time.Millisecond,
		step: func(ctx context.Context, n int) error {
			if err := a.write(ctx, n); err != nil {
				return err
			}
			if err := r.disks.retry(ctx, func() error { return a.appendByJob(ctx, n) }); err != nil {
				return err
			}
			return r.disks.retry(ctx, func() error {
				failure, err := a.land(ctx, n)
				if failure != nil {
					return fmt.Errorf("the landing failed: %+v", *failure)
				}
				return err
			})
		},
		audit: func(t *testing.T) {
			t.Helper()
			a.audit(t, ".written", ".appended")
			checks := len(r.ReadFile(filepath.Join(r.Home, "checks-"+a.session.ID)))
			landings := len(a.commits) + a.failedLandings
			assert.True(t, len(a.commits) <= checks && checks <= landings, "%d runs of the check for %d commits in %d landings", checks, len(a.commits), landings)
			assert.Len(t, a.session.Events("land.requested"), landings)
			assert.LessOrEqual(t, len(a.session.Events("land.started")), landings)
			for _, eventType := range []string{"job.started", "job.finished"} {
				assert.Len(t, a.session.Events(eventType), len(a.commits)+a.failedJobs, eventType)
			}
		},
	}
}
