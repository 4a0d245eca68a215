package pi

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Pi's history is a tree that only grows. gate.ts adds a mark to it after each
// turn, and its command goes back to one, from where the next turn branches off.
const (
	historyDir    = "history"
	markType      = "andon:mark"
	rewindCommand = "andon-rewind"
)

// inheritance is a copy of the history of the session that this one is a fork of.
const inheritance = "origin.jsonl"

// HandDown copies the history in one session's home to a fork's. An agent may
// have written anything there, so no link is followed out of it.
func HandDown(fromHome, toHome string) error {
	home, err := os.OpenRoot(fromHome)
	if err != nil {
		return err
	}
	defer home.Close()
	names, _ := fs.Glob(home.FS(), historyDir+"/*_andon.jsonl") // The pattern is sound.
	if len(names) == 0 {
		return errors.New("Pi has kept no history")
	}
	name := names[len(names)-1]
	if info, err := home.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return errors.Join(err, fmt.Errorf("%s is not a plain file", name))
	}
	history, err := home.Open(name)
	if err != nil {
		return err
	}
	defer history.Close()
	if err := os.MkdirAll(toHome, 0o700); err != nil {
		return err
	}
	copied, err := renameio.NewPendingFile(filepath.Join(toHome, inheritance), renameio.WithTempDir(toHome), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer copied.Cleanup() //nolint:errcheck // Nothing is left to clean once it is in place.
	if _, err := io.Copy(copied, history); err != nil {
		return err
	}
	return copied.CloseAtomicallyReplace()
}
