package store

import (
	"context"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/disk"
)

// Priority says how much of the reserve an update may use. The reserve is a file that holds some disk space, which is
// freed when the disk is full. Only a SQLite store has a reserve.
type Priority int

// The priorities.
const (
	// Normal updates are refused when the disk is full.
	Normal Priority = iota
	// Record is for logging something that has already happened. It may use half of the reserve.
	Record
	// Urgent is for the updates that a user needs in order to stop sessions and free space. It may use the whole
	// reserve.
	Urgent
)

// firstRelease is how many bytes of the reserve are freed first: about what one commit adds to the write-ahead log.
// The reserve is freed in small steps, because the program that filled the disk will take any space that the commit
// does not use.
const firstRelease = 64 << 10

type priorityKey struct{}

// WithPriority sets the priority of the updates that are made with ctx.
func WithPriority(ctx context.Context, priority Priority) context.Context {
	return context.WithValue(ctx, priorityKey{}, priority)
}

func priorityOf(ctx context.Context) Priority {
	priority, _ := ctx.Value(priorityKey{}).(Priority)
	return priority
}

func reserveBeside(storeFile string) *disk.Reserve {
	return disk.NewReserve(filepath.Join(filepath.Dir(storeFile), "reserve"))
}

// retryWithReserve repeats a write for as long as it fails for lack of space, and frees twice as much of the
// reserve each time. err is the result of the first attempt.
func retryWithReserve(reserve *disk.Reserve, priority Priority, err error, write func() error) error {
	keep := 0.0
	if priority == Record {
		keep = 0.5
	}
	for size := int64(firstRelease); api.HasCode(err, api.CodeStorageFull); size *= 2 {
		if !reserve.Release(size, keep) {
			break
		}
		err = write()
	}
	return err
}

// commitFromReserve retries an update that failed for lack of space. Only the write loop may call it.
func (s *Store) commitFromReserve(u *update, err error) error {
	if s.reserve == nil {
		return err
	}
	err = retryWithReserve(s.reserve, u.priority, err, func() error {
		u.refusal = nil
		return u.result(s.commitTogether([]*update{u}))
	})
	if err == nil {
		// After a full WAL checkpoint, SQLite reuses the write-ahead log's space, and needs much less of the reserve.
		_ = s.writer.driverConn.script("PRAGMA wal_checkpoint(PASSIVE)") // If it fails, a later checkpoint does the work.
	}
	return err
}

// OutOfSpace reports whether the last urgent update was refused for lack of space.
func (s *Store) OutOfSpace() bool { return s.outOfSpace.Load() }

// CheckDisk refills the reserve if there is space, and reports whether the store's disk is full. On PostgreSQL it
// can't see the disk, and returns false.
func (s *Store) CheckDisk() (full bool) {
	if s.reserve == nil {
		return false
	}
	// An exceeded quota shows only as a failed write, so the refill's error counts too.
	return disk.IsFull(s.reserve.Refill()) || disk.IsLowOnSpace(filepath.Dir(s.database.name))
}
