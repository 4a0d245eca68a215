package soak_test

import (
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

// disks fills and frees the data folders' disks and the repos' disk at random. With none mounted, it does nothing.
type disks struct {
	core, worker, repos *disk // nil unless mounted

	full            atomic.Int64 // how many are full now
	fillCount       atomic.Int64 // how often one has been filled
	retriedFailures atomic.Int64 // how many failures a full disk has accounted for
}

type disk struct {
	harness.FillableDisk
	random *mathrand.Rand
	// inUse is held while the disk is full, and by a program of someone else's that could not cope with that.
	inUse sync.Mutex
}

func (r *installation) mountDisks() {
	mount := func(dir string) *disk {
		return &disk{FillableDisk: harness.MountFillable(r.Andon, dir, 64+*kills/4), random: r.newRandom()}
	}
	r.disks.core, r.disks.worker, r.disks.repos = mount(r.Data), mount(r.Path("w-remote")), mount(r.Path(reposFolder))
}

// fillAtRandom goes on until the returned function is called, which leaves every disk free.
func (r *installation) fillAtRandom() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var filling sync.WaitGroup
	for _, d := range []*disk{r.disks.core, r.disks.worker, r.disks.repos} {
		if d == nil {
			continue
		}
		filling.Go(func() {
			for rest(ctx, randomDuration(d.random, 8**killInterval)) {
				assert.NoError(r.t, r.disks.fillOnce(ctx, d))
			}
		})
	}
	return func() {
		cancel()
		filling.Wait()
	}
}

// fillOnce keeps a disk full for a while. Half of the time it also takes whatever is freed meanwhile, as a runaway program would.
func (all *disks) fillOnce(ctx context.Context, d *disk) error {
	greedy, length := d.random.IntN(2) == 0, randomDuration(d.random, 4**killInterval)
	if !d.inUse.TryLock() {
		return nil
	}
	defer d.inUse.Unlock()
	all.full.Add(1)
	defer all.full.Add(-1)
	all.fillCount.Add(1)

	ctx, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	err := d.Fill()
	for err == nil && rest(ctx, 20*time.Millisecond) {
		if greedy {
			err = d.Fill()
		}
	}
	if err != nil {
		return err
	}
	return d.Free()
}

// keepFree keeps a disk from being filled, if it is mounted.
func (d *disk) keepFree() (release func()) {
	if d == nil {
		return func() {}
	}
	d.inUse.Lock()
	return d.inUse.Unlock
}

// watch returns a function that reports whether any disk has been full since now.
func (all *disks) watch() (wasFull func() bool) {
	spells, fullNow := all.fillCount.Load(), all.full.Load() > 0
	return func() bool { return fullNow || all.fillCount.Load() != spells }
}

// retry repeats an attempt that failed while a disk was full, as a user would after freeing some space.
// Any other failure stands.
func (all *disks) retry(ctx context.Context, attempt func() error) error {
	for {
		wasFull := all.watch()
		err := attempt()
		if err == nil || ctx.Err() != nil || !wasFull() {
			return err
		}
		all.retriedFailures.Add(1)
		if err := poll(ctx, "free disks", func() bool { return all.full.Load() == 0 }); err != nil {
			return err
		}
	}
}

// retryCall is harness.Persist for a call that may also be refused because the log is full.
func retryCall[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx = client.WithNonce(ctx, rand.Text())
	for {
		answer, err := call(ctx)
		if !isRetryable(err) || !rest(ctx, 20*time.Millisecond) {
			return answer, err
		}
	}
}

func isRetryable(err error) bool {
	return client.Temporary(err) || api.HasCode(err, api.CodeStorageFull)
}

// rest waits, and reports whether ctx is still live.
func rest(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
