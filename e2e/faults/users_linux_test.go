//go:build heavy

package faults

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

const (
	// outageTimeout is longer than several faults in a row on one worker.
	outageTimeout = 4 * time.Minute
	// attemptTimeout is how long a client waits on one core before it asks the other.
	attemptTimeout = 4 * time.Second
)

// notingScript appends to its notes file: "start", then the answer to its question, and then each line of input.
const notingScript = `notes=$1/$ANDON_SESSION
echo start >> "$notes"
echo work > "$ANDON_SESSION.txt"
andon ask 'Which?' >> "$notes"
while read -r line; do echo "$line" >> "$notes"; done`

// residentScript appends to its notes file: "start", and then each line of input.
const residentScript = `echo start >> "$1/$ANDON_SESSION"; exec cat >> "$1/$ANDON_SESSION"`

// retryOnCores repeats a call with one idempotency key, and switches cores after each temporary error.
// It returns the first answer that done accepts. A nil done accepts any answer.
func retryOnCores[T any](ctx context.Context, c *cluster, call func(context.Context, *client.Client) (T, error), done func(T) bool) (T, error) {
	ctx, cancel := context.WithTimeout(client.WithNonce(ctx, rand.Text()), outageTimeout)
	defer cancel()
	at := c.lastAnswered.Load()
	for {
		try, cancelAttempt := context.WithTimeout(ctx, attemptTimeout)
		answer, err := call(try, c.cores[at].client)
		cancelAttempt()
		switch {
		case err == nil && (done == nil || done(answer)):
			c.lastAnswered.Store(at)
			return answer, nil
		case ctx.Err() != nil || err != nil && !client.Temporary(err):
			return answer, fmt.Errorf("the last answer was %+v: %w", answer, errors.Join(err, ctx.Err()))
		case err != nil:
			at = 1 - at
		}
		time.Sleep(150 * time.Millisecond)
	}
}

func (c *cluster) awaitSession(ctx context.Context, id string, done func(api.Snapshot) bool) (api.Snapshot, error) {
	return retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (api.Snapshot, error) { return core.Snapshot(ctx, id) },
		func(now api.Snapshot) bool { return done(now) || now.Session.Status == api.Ended })
}

func (c *cluster) notesOf(id string) []string {
	text, _ := os.ReadFile(c.Path("notes/" + id)) // The file does not exist until the session starts.
	return strings.Fields(string(text))
}

// sessionRecord is what the cluster told a user about one session.
type sessionRecord struct {
	id       string
	answer   string // the answer that won, of the two that were sent
	message  api.MessageState
	job      api.JobState
	kills    int32 // how many workers had been killed before the input was sent
	mayRetry bool  // a worker has been killed since, and only workers keep the idempotency keys of input
}

// runSession takes a new session through each kind of change that must happen exactly once.
func (c *cluster) runSession(ctx context.Context, random *mathrand.Rand) (l sessionRecord, err error) {
	steps := []func(context.Context, *sessionRecord) error{c.create, c.answerTwice, c.send, c.typeIn, c.runJob, c.land, c.stop}
	if random.IntN(2) == 0 {
		steps = append(steps, c.remove)
	}
	for i, step := range steps {
		time.Sleep(time.Duration(random.IntN(1200)) * time.Millisecond)
		if err := step(ctx, &l); err != nil {
			return l, fmt.Errorf("step %d of session %q: %w", i+1, l.id, err)
		}
	}
	l.mayRetry = c.workerKills.Load() != l.kills
	return l, nil
}

func (c *cluster) create(ctx context.Context, l *sessionRecord) error {
	request := harness.Script(notingScript, c.Path("notes"))
	request.Repo = c.origin
	request.Title = "load"
	s, err := retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (api.Session, error) {
		return core.CreateSession(ctx, request)
	}, nil)
	l.id = s.ID
	return err
}

func (c *cluster) answerTwice(ctx context.Context, l *sessionRecord) error {
	isQuestion := func(e api.Escalation) bool { return e.Kind == api.Question }
	now, err := c.awaitSession(ctx, l.id, func(now api.Snapshot) bool { return slices.ContainsFunc(now.Escalations, isQuestion) })
	at := slices.IndexFunc(now.Escalations, isQuestion)
	if err != nil || at < 0 {
		return errors.Join(fmt.Errorf("it never asked: %+v", now), err)
	}
	answers := []string{"left", "right"}
	refusals := make([]error, 2)
	var both sync.WaitGroup
	for i, answer := range answers {
		both.Go(func() {
			_, refusals[i] = retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (api.Escalation, error) {
				return core.Respond(ctx, now.Escalations[at].ID, harness.ReplyWith(answer))
			}, nil)
		})
	}
	both.Wait()
	winner := slices.Index(refusals, nil)
	if winner < 0 || refusals[1-winner] == nil || api.AsProblem(refusals[1-winner]).Status != http.StatusConflict {
		return fmt.Errorf("of two answers, one must win and one get a conflict: %v", refusals)
	}
	l.answer = answers[winner]
	return c.awaitNote(ctx, l.id, l.answer)
}

func (c *cluster) awaitNote(ctx context.Context, id, note string) error {
	now, err := c.awaitSession(ctx, id, func(api.Snapshot) bool { return slices.Contains(c.notesOf(id), note) })
	if err != nil || now.Session.Status == api.Ended {
		return errors.Join(fmt.Errorf("it noted %q, and not %q: %+v", c.notesOf(id), note, now.Session), err)
	}
	return nil
}

func (c *cluster) send(ctx context.Context, l *sessionRecord) error {
	_, err := retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (api.Message, error) {
		return core.SendMessage(ctx, l.id, "sent")
	}, nil)
	if err != nil {
		return err
	}
	now, err := c.awaitSession(ctx, l.id, func(now api.Snapshot) bool { return now.Messages[0].State != api.MessageQueued })
	if err == nil {
		l.message = now.Messages[0].State
	}
	return err
}

func (c *cluster) typeIn(ctx context.Context, l *sessionRecord) error {
	l.kills = c.workerKills.Load()
	_, err := retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (any, error) {
		return nil, core.Input(ctx, l.id, api.Input{Keys: " typed\r"})
	}, nil)
	if err != nil {
		return err
	}
	return c.awaitNote(ctx, l.id, "typed")
}

func (c *cluster) runJob(ctx context.Context, l *sessionRecord) error {
	command := api.Command{"/bin/sh", "-c", `echo job >> "$0"`, c.Path("notes/" + l.id)}
	job, err := retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (api.Job, error) {
		return core.StartJob(ctx, l.id, api.NewJob{Command: command})
	}, nil)
	if err != nil {
		return err
	}
	job, err = retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (api.Job, error) { return core.Job(ctx, l.id, job.ID, 0) },
		func(job api.Job) bool { return job.State != api.JobRunning })
	l.job = job.State
	return err
}

func (c *cluster) land(ctx context.Context, l *sessionRecord) error {
	_, err := retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (api.Landing, error) {
		return core.Land(ctx, l.id, api.NewLanding{Message: l.id})
	}, nil)
	if err != nil {
		return err
	}
	now, err := c.awaitSession(ctx, l.id, func(now api.Snapshot) bool { return !now.Session.Landing.UnderWay() })
	if err == nil && now.Session.Landing.State != api.Landed {
		err = fmt.Errorf("it did not land: %+v", now.Escalations)
	}
	return err
}

func (c *cluster) stop(ctx context.Context, l *sessionRecord) error {
	if _, err := retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (api.Session, error) { return core.Stop(ctx, l.id) }, nil); err != nil {
		return err
	}
	now, err := c.awaitSession(ctx, l.id, func(api.Snapshot) bool { return false })
	if err == nil && now.Session.EndReason != api.Stopped {
		err = fmt.Errorf("it did not end as stopped: %+v", now.Session)
	}
	return err
}

func (c *cluster) remove(ctx context.Context, l *sessionRecord) error {
	_, err := retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (api.Removal, error) {
		return core.Remove(ctx, l.id, api.RemoveOptions{})
	}, nil)
	return err
}

// sendNumber sends a number as a message. That makes the core both append an event and queue a task.
func (c *cluster) sendNumber(ctx context.Context, id string, number int) error {
	_, err := retryOnCores(ctx, c, func(ctx context.Context, core *client.Client) (api.Message, error) {
		return core.SendMessage(ctx, id, fmt.Sprint(number))
	}, nil)
	return err
}

// follow reads the event log as a browser does: it resumes from its cursor on whichever core answers.
func (c *cluster) follow(ctx context.Context, see func(api.Event)) error {
	var cursor string
	for at := 0; ctx.Err() == nil; at = 1 - at {
		connection, cancel := context.WithCancel(ctx)
		core := c.newClient(c.cores[at])
		core.OnOutage = func(error) { cancel() }
		for event, err := range core.Subscribe(connection, api.EventQuery{Cursor: cursor}) {
			if err == nil {
				cursor = event.Cursor
				see(event)
			} else if connection.Err() == nil {
				cancel()
				return fmt.Errorf("follow the log: %w", err)
			}
		}
		cancel()
		core.Close()
		time.Sleep(150 * time.Millisecond)
	}
	return nil
}
