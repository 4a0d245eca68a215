package engine

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

func (b Box) noteFile() string { return filepath.Join(b.Folder, "engine.json") }

// Note keeps where an engine is about to make the box, so that it is found again
// after the user has pointed docker or kubectl elsewhere.
func (b Box) Note(note any) error {
	data, err := json.Marshal(note)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.Folder, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(b.noteFile(), data, 0o600)
}

// Recall reads the note. Without one the box was never made, and the error is ErrGone.
func (b Box) Recall(note any) error {
	data, err := os.ReadFile(b.noteFile())
	if errors.Is(err, fs.ErrNotExist) {
		return ErrGone
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(data, note)
}

// AwaitMaking is for a Remove that follows closely on a Start that was killed, whose request an engine
// may still be carrying out. It waits while the box is missing and its note is fresh.
func (b Box) AwaitMaking(ctx context.Context, missing func() bool) {
	const fresh, pause = 5 * time.Second, 100 * time.Millisecond
	for range fresh / pause {
		info, err := os.Stat(b.noteFile())
		if err != nil || time.Since(info.ModTime()) > fresh || ctx.Err() != nil || !missing() {
			return
		}
		time.Sleep(pause)
	}
}

// Forget drops the note, once the box is gone.
func (b Box) Forget() error { return os.RemoveAll(b.noteFile()) }
