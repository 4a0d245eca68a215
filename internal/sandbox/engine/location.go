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

func (sb Sandbox) locationFile() string { return filepath.Join(sb.Folder, "engine.json") }

// SaveLocation records where an engine is about to create the sandbox, so that it can be found again
// even after the user has pointed the engine's settings elsewhere.
func (sb Sandbox) SaveLocation(location any) error {
	if err := os.MkdirAll(sb.Folder, 0o700); err != nil {
		return err
	}
	return jsonfile.Write(sb.locationFile(), location)
}

// LoadLocation reads what SaveLocation recorded. If there is no record, the sandbox was never created,
// and the error is ErrGone.
func (sb Sandbox) LoadLocation(location any) error {
	err := jsonfile.Read(sb.locationFile(), location)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrGone
	}
	return err
}

// AwaitCreation waits while the sandbox is missing and its location was saved only moments ago. Remove calls it,
// because the engine may still be carrying out the request of a Start that was killed.
func (sb Sandbox) AwaitCreation(ctx context.Context, missing func() bool) {
	const (
		fresh = 5 * time.Second
		pause = 100 * time.Millisecond
	)
	for range fresh / pause {
		info, err := os.Stat(sb.locationFile())
		if err != nil || time.Since(info.ModTime()) > fresh || ctx.Err() != nil || !missing() {
			return
		}
		time.Sleep(pause)
	}
}

// ForgetLocation deletes the record. Call it once the sandbox is gone.
func (sb Sandbox) ForgetLocation() error { return os.RemoveAll(sb.locationFile()) }
