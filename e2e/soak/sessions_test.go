package soak_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// shortSessions returns a load that takes a new session from creation to removal in each step, on either worker.
// The session's program records each start, leaves a file unsaved, and then records all of its input.
func (r *installation) shortSessions() *load {
	const title = "passing by"
	request := api.NewSession{Title: title, Command: []string{
		"sh", "-c", `printf 'start ' >> "$HOME/$ANDON_SESSION"; until echo unsaved > draft; do sleep 0.1; done; exec "$0" -record "$HOME/$ANDON_SESSION"`, harness.PuppetPath(r.t),
	}}
	noted := func(id string) string {
		text, _ := os.ReadFile(filepath.Join(r.Home, id))
		// While the program waits for disk space its terminal is in line mode, which turns an Enter into a line feed.
		return strings.ReplaceAll(string(text), "\n", "\r")
	}
	var ids []string
	restarted := map[string]bool{} // the sessions whose first start failed on a full disk
	return &load{
		name: "whole sessions, either worker",
		step: func(ctx context.Context, _ int) error {
			var s api.Session
			var events *tail
			var message api.Message
			err := r.disks.retry(ctx, func() (err error) {
				if events == nil {
					s, err = retryCall(ctx, func(ctx context.Context) (api.Session, error) { return r.Client.CreateSession(ctx, request) })
					if err != nil {
						return err
					}
					ids = append(ids, s.ID)
					events = r.follower.tail(s.ID)
				} else {
					restarted[s.ID] = true
					if err := r.resume(ctx, events); err != nil {
						return err
					}
				}
				// A resume delivers the message that a failed start did not.
				if message.ID == "" {
					message, err = r.send(ctx, s.ID, "hello")
					if err != nil {
						return err
					}
				}
				return awaitDelivery(ctx, events, message)
			})
			if err != nil {
				return err
			}
			if err := poll(ctx, "the message to be read", func() bool { return strings.HasSuffix(noted(s.ID), "\r") }); err != nil {
				return err
			}
			return r.stopAndRemove(ctx, events)
		},
		audit: func(t *testing.T) {
			t.Helper()
			for _, id := range ids {
				assert.Equal(t, "start hello\r", noted(id))
				assert.Equal(t, "unsaved", r.Git(r.Repo, "show", "refs/andon/trash/"+id+":draft"))
				for _, once := range loggedOnce(restarted[id]) {
					assert.Len(t, r.Session(id).Events(once), 1, "%s of %s", once, id)
				}
			}
			assert.Equal(t, ids, r.createdWithTitle(title))
			assert.Empty(t, r.Git(r.Repo, "branch", "--list", "andon/passing-*"))
		},
	}
}

// loggedOnce returns the event types of which a short session has exactly one.
func loggedOnce(restarted bool) []string {
	types := []string{"worktree.created", "session.launched", "session.removed"}
	if !restarted {
		types = append(types, "message.created", "message.settled", "session.ended")
	}
	return types
}

// createdWithTitle returns the IDs of the sessions that the log shows were created with a title.
func (r *installation) createdWithTitle(title string) (ids []string) {
	events, _, _ := r.follower.seen()
	for _, event := range events {
		if session, ok := event.Payload.(api.SessionCreated); ok && session.Title == title {
			ids = append(ids, event.SessionID)
		}
	}
	return ids
}

func (r *installation) deliver(ctx context.Context, events *tail, text string) error {
	message, err := r.send(ctx, events.session, text)
	if err != nil {
		return err
	}
	return awaitDelivery(ctx, events, message)
}

func awaitDelivery(ctx context.Context, events *tail, message api.Message) error {
	_, err := events.until(ctx, func(p api.Payload) bool {
		return p == api.MessageSettled{ID: message.ID, State: api.MessageDelivered}
	})
	return err
}

// resume resumes a session, and reads its events up to session.resumed.
func (r *installation) resume(ctx context.Context, events *tail) error {
	if _, err := retryCall(ctx, func(ctx context.Context) (api.Session, error) { return r.Client.Resume(ctx, events.session) }); err != nil {
		return err
	}
	for {
		event, err := events.until(ctx, func(api.Payload) bool { return true })
		if _, resumed := event.(api.SessionResumed); resumed || err != nil {
			return err
		}
	}
}

// relaunch resumes a session until it is launched. A start may fail only on a full disk, and must say so.
func (r *installation) relaunch(ctx context.Context, events *tail) error {
	var unexplained error
	err := r.disks.retry(ctx, func() error {
		if err := r.resume(ctx, events); err != nil {
			return err
		}
		_, err := next[api.SessionLaunched](ctx, events)
		if err != nil && !strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
			unexplained = err
			return nil
		}
		return err
	})
	return errors.Join(err, unexplained)
}

func fileContains(path, text string) bool {
	content, _ := os.ReadFile(path)
	return strings.Contains(string(content), text)
}

func (r *installation) stopAndRemove(ctx context.Context, events *tail) error {
	// A stop must work even on a full disk, so this does not use retryCall.
	if _, err := harness.RetryUntilAnswered(ctx, func(ctx context.Context) (api.Session, error) { return r.Client.Stop(ctx, events.session) }); err != nil {
		return err
	}
	if err := awaitEnd(ctx, events, api.Stopped); err != nil {
		return err
	}
	var removal api.Removal
	err := r.disks.retry(ctx, func() (err error) {
		removal, err = r.remove(ctx, events.session)
		return err
	})
	if err == nil && removal.TrashRef == "" {
		return fmt.Errorf("the removal of %s does not say where its work went", events.session)
	}
	return err
}

func (r *installation) remove(ctx context.Context, id string) (api.Removal, error) {
	return retryCall(ctx, func(ctx context.Context) (api.Removal, error) {
		return r.Client.Remove(ctx, id, api.RemoveOptions{Force: true})
	})
}

func awaitEnd(ctx context.Context, events *tail, reason api.EndReason) error {
	end, err := next[api.SessionEnded](ctx, events)
	if err == nil && end.Reason != reason {
		return fmt.Errorf("session %s is not %s: %+v", events.session, reason, end)
	}
	return err
}

// holderKiller returns a load that kills its session's holder while a message is being delivered, and then resumes the session.
// The session must end as lost and keep its recording, and no message may arrive twice.
func (r *installation) holderKiller(at placement) *load {
	file := r.Path("typed-doomed")
	random := r.newRandom()
	s, events := r.open(at, r.puppet("-echo", "-record", file))
	var recorded string
	record := func(ctx context.Context) (string, error) {
		recording, err := r.Client.Recording(ctx, s.ID, api.RawBytes)
		if err != nil {
			return "", err
		}
		defer recording.Close()
		text, _ := io.ReadAll(recording) // A kill may cut this short. The caller then reads it again.
		return string(text), nil
	}
	return &load{
		name: "resuming while holders are killed",
		pace: 500 * time.Millisecond,
		step: func(ctx context.Context, n int) error {
			safe := fmt.Sprintf("safe%d.", n)
			if err := r.deliver(ctx, events, safe); err != nil {
				return err
			}
			// An echo alone could be the terminal's own, before the program has started.
			if err := poll(ctx, "the message to be read", func() bool { return fileContains(file, safe) }); err != nil {
				return err
			}
			var now string
			if err := poll(ctx, "the echo", func() bool {
				now, _ = record(ctx)
				return strings.Contains(now, safe)
			}); err != nil {
				return err
			}
			if !strings.HasPrefix(now, recorded) {
				return fmt.Errorf("the recording was %q, and is %q", recorded, now)
			}
			recorded = now
			if _, err := r.send(ctx, s.ID, fmt.Sprintf("risky%d.", n)); err != nil {
				return err
			}
			time.Sleep(randomDuration(random, 30*time.Millisecond))
			if err := killHolder(filepath.Join(r.Data, "sessions", s.ID)); err != nil {
				return err
			}
			r.holderKills++
			if err := awaitEnd(ctx, events, api.Lost); err != nil {
				return err
			}
			return r.relaunch(ctx, events)
		},
		audit: func(t *testing.T) {
			t.Helper()
			typed := r.ReadFile(file)
			for _, message := range s.Snapshot().Messages {
				allowed := []int{0, 1} // The program may have died with it unread.
				if strings.HasPrefix(message.Text, "safe") {
					allowed = []int{1}
				}
				assert.Contains(t, allowed, strings.Count(typed, message.Text), "arrivals of %+v", message)
				assert.NotEqual(t, api.MessageQueued, message.State)
			}
			assert.Len(t, s.Events("message.settled"), 2*r.holderKills)
			assert.Len(t, s.Events("session.launched"), 1+r.holderKills)
		},
	}
}
