package e2e_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e"
)

// persist repeats a call, with one nonce, until the core gives an answer that done accepts.
func persist[T any](ctx context.Context, call func(context.Context) (T, error), done func(T) bool) (T, error) {
	ctx, cancel := context.WithTimeout(client.WithNonce(ctx, rand.Text()), e2e.Patience)
	defer cancel()
	for ; ; time.Sleep(5 * time.Millisecond) {
		answer, err := call(ctx)
		if err == nil && (done == nil || done(answer)) {
			return answer, nil
		}
		if err != nil && !client.Temporary(err) || ctx.Err() != nil {
			return answer, fmt.Errorf("last answer %+v: %w", answer, errors.Join(err, ctx.Err()))
		}
	}
}

// liveThrough takes a session from creation to removal. Its program notes each
// start, and then all that it is sent, in a file named for the session.
func liveThrough(ctx context.Context, c *client.Client, puppet, notes string) error {
	request := scripted(`printf 'start ' >> "$2/$ANDON_SESSION"; exec "$1" -record "$2/$ANDON_SESSION"`, puppet, notes)
	s, err := persist(ctx, func(ctx context.Context) (api.Session, error) { return c.CreateSession(ctx, request) }, nil)
	if err != nil {
		return fmt.Errorf("create: %w", err)
	}
	if _, err = persist(ctx, func(ctx context.Context) (api.Message, error) { return c.SendMessage(ctx, s.ID, "hello") }, nil); err != nil {
		return fmt.Errorf("send to %s: %w", s.ID, err)
	}
	noted := func() string {
		text, _ := os.ReadFile(filepath.Join(notes, s.ID))
		return string(text)
	}
	snapshot, err := persist(ctx, func(ctx context.Context) (api.Snapshot, error) { return c.Snapshot(ctx, s.ID) }, func(now api.Snapshot) bool {
		state := now.Messages[0].State
		return state != api.MessageQueued && (state != api.MessageDelivered || len(noted()) >= len("start hello\r"))
	})
	if err != nil || len(snapshot.Messages) != 1 || !snapshot.Session.Status.Running() {
		return errors.Join(fmt.Errorf("after a message: %+v", snapshot), err)
	}
	if s, err = persist(ctx, func(ctx context.Context) (api.Session, error) { return c.Stop(ctx, s.ID) }, nil); err != nil || s.EndReason != api.Stopped {
		return errors.Join(fmt.Errorf("after a stop: %+v", s), err)
	}
	allowed := map[api.MessageState][]string{
		api.MessageDelivered: {"start hello\r"},
		api.MessageUncertain: {"start ", "start hello", "start hello\r"},
	}
	if message := snapshot.Messages[0]; !slices.Contains(allowed[message.State], noted()) {
		return fmt.Errorf("%s noted %q, and its message is %+v", s.ID, noted(), message)
	}
	if _, err = persist(ctx, func(ctx context.Context) (api.Removal, error) { return c.Remove(ctx, s.ID, api.RemoveOptions{}) }, nil); err != nil {
		return fmt.Errorf("remove %s: %w", s.ID, err)
	}
	return nil
}

func TestKillsAtRandomMomentsLoseAndDoubleNothing(t *testing.T) {
	a := e2e.Start(t)
	c, puppet, notes := a.Client, e2e.PuppetPath(t), a.Path("notes")
	require.NoError(t, os.Mkdir(notes, 0o700))
	var lives atomic.Int64
	var calm atomic.Bool
	users, ctx := errgroup.WithContext(t.Context())
	for range 3 {
		users.Go(func() (err error) {
			for ; err == nil && !calm.Load(); lives.Add(1) {
				err = liveThrough(ctx, c, puppet, notes)
			}
			return err
		})
	}

	for kills := 0; ctx.Err() == nil && (kills < 40 || lives.Load() < 6); kills++ {
		time.Sleep(mathrand.N(time.Duration(kills+1) * 5 * time.Millisecond))
		a.Kill()
		a.Restart()
	}
	calm.Store(true)

	require.NoError(t, users.Wait())
	for _, once := range []string{
		"session.created", "worktree.created", "session.launched", "message.created", "message.settled", "session.ended", "session.removed",
	} {
		assert.Len(t, wholeLog(t, a, once), int(lives.Load()), once)
	}
	assert.Empty(t, got(c.Sessions(a.Context()))(t))
	assert.Empty(t, got(filepath.Glob(filepath.Join(a.Data, "sessions", "*")))(t))
	assertNothingMade(t, a)
}
