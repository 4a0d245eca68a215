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
	"github.com/andon/andon/internal/lib/retry"
)

// disks fills and frees the disks of the data folders and the repositories at random. It does nothing if none is mounted.
type disks struct {
	core, worker, repos *disk // nil unless mounted

	full            atomic.Int64 // how many are full now
	fillCount       atomic.Int64 // how many times a disk has been filled
	retriedFailures atomic.Int64 // how many failures were retried because a disk was full
}

type disk struct {
	harness.FillableDisk
	random *mathrand.Rand
	// inUse is locked while the disk is full, and while a program that is not Andon needs free space on it.
	inUse sync.Mutex
}

func (r *installation) mountDisks() {
	mount := func(dir string) *disk {
		return &disk{FillableDisk: harness.MountFillable(r.Andon, dir, 64+*kills/4), random: r.newRandom()}
	}
	r.disks.core = mount(r.Data)
	r.disks.worker = mount(r.Path("w-remote"))
	r.disks.repos = mount(r.Path(reposFolder))
}

// fillAtRandom fills and frees the disks until stop is called. Every disk is free after that.
func (r *installation) fillAtRandom() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var filling sync.WaitGroup
	for _, d := range []*disk{r.disks.core, r.disks.worker, r.disks.repos} {
		if d == nil {
			continue
		}
		filling.Go(func() {
			for retry.Sleep(ctx, randomDuration(d.random, 8**killInterval)) {
				assert.NoError(r.t, r.disks.fillOnce(ctx, d))
			}
		})
	}
	return func() {
		cancel()
		filling.Wait()
	}
}

// fillOnce keeps a disk full for a while. Half of the time it also takes any space that is freed meanwhile, as a runaway program would.
func (all *disks) fillOnce(ctx context.Context, d *disk) error {
	greedy := d.random.IntN(2) == 0
	length := randomDuration(d.random, 4**killInterval)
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
	for err == nil && retry.Sleep(ctx, 20*time.Millisecond) {
		if greedy {
			err = d.Fill()
		}
	}
	if err != nil {
		return err
	}
	return d.Free()
}

// keepFree stops a disk from being filled until release is called. The disk may be nil.
func (d *disk) keepFree() (release func()) {
	if d == nil {
		return func() {}
	}
	d.inUse.Lock()
	return d.inUse.Unlock
}

// watch returns a function that reports whether any disk has been full since now.
func (all *disks) watch() (wasFull func() bool) {
	spells := all.fillCount.Load()
	fullNow := all.full.Load() > 0
	return func() bool { return fullNow || all.fillCount.Load() != spells }
}

// retry repeats an attempt that failed while a disk was full, as a user would after freeing some space.
// It returns any other failure.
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

// retryCall is harness.RetryUntilAnswered, but it also retries a call that is refused because the log is full.
func retryCall[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx = client.WithNonce(ctx, rand.Text())
	for {
		answer, err := call(ctx)
		if !isRetryable(err) || !retry.Sleep(ctx, 20*time.Millisecond) {
			return answer, err
		}
	}
}

func isRetryable(err error) bool {
	return client.Temporary(err) || api.HasCode(err, api.CodeStorageFull)
}
