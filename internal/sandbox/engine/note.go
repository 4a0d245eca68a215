package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/andon/andon/internal/lib/jsonfile"
)

func (b Box) noteFile() string { return filepath.Join(b.Folder, "engine.json") }

// SaveLocation records where an engine is about to create the sandbox, so that it can be found again
// even after the user has pointed the engine's settings elsewhere.
func (b Box) Note(location any) error {
	if err := os.MkdirAll(b.Folder, 0o700); err != nil {
		return err
	}
	return jsonfile.Write(b.noteFile(), location)
}

// LoadLocation reads what SaveLocation recorded. If there is no record, the sandbox was never created,
// and the error is ErrGone.
func (b Box) Recall(location any) error {
	err := jsonfile.Read(b.noteFile(), location)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrGone
	}
	return err
}

// AwaitCreation waits while the sandbox is missing and its location was saved only moments ago. Remove calls it,
// because the engine may still be carrying out the request of a Start that was killed.
func (b Box) AwaitMaking(ctx context.Context, missing func() bool) {
	const (
		fresh = 5 * time.Second
		pause = 100 * time.Millisecond
	)
	for range fresh / pause {
		info, err := os.Stat(b.noteFile())
		if err != nil || time.Since(info.ModTime()) > fresh || ctx.Err() != nil || !missing() {
			return
		}
		time.Sleep(pause)
	}
}

// ForgetLocation deletes the record. Call it once the sandbox is gone.
func (b Box) Forget() error { return os.RemoveAll(b.noteFile()) }
