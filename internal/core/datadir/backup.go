package datadir

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/sessionenv"
	"github.com/andon/andon/internal/core/store"
)

const (
	codeNoStore        = "no_store"
	codeBadDatabaseURL = "bad_database_url"
	codeDatabaseInUse  = "database_in_use"
)

// Location says where a store is.
type Location struct {
	DataDir  string
	Database string // the URL of a PostgreSQL database, or empty for SQLite in the data folder
}

// source returns the URL or the path that package store opens.
func (l Location) source() string { return cmp.Or(l.Database, storePath(l.DataDir)) }

func storePath(dataDir string) string { return filepath.Join(dataDir, StoreFile) }

// OpenStore opens the store. It first deletes any unfinished copy that a killed core left behind.
func OpenStore(ctx context.Context, at Location) (*store.Store, error) {
	if err := os.RemoveAll(scratchFolder(at.DataDir)); err != nil {
		return nil, err
	}
	return store.Open(ctx, at.source())
}

func scratchFolder(dataDir string) string { return filepath.Join(dataDir, "copying") }

// newScratchPath returns a path in a new temporary folder, which the caller must remove.
func newScratchPath(dataDir string) (string, error) {
	if err := os.MkdirAll(scratchFolder(dataDir), 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(scratchFolder(dataDir), "")
	return storePath(dir), err
}

// Backup returns a consistent copy of the whole store, as an open SQLite file.
// The file is already unlinked, so closing it frees its space.
func Backup(ctx context.Context, db *store.Store, envs *sessionenv.Store, dataDir string) (*os.File, error) {
	path, err := newScratchPath(dataDir)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(filepath.Dir(path))
	if err := db.Backup(ctx, path, envs.OutsideDatabase); err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Restore fills an empty store from a backup. No core may be running on that store.
func Restore(ctx context.Context, to Location, backup string, keepTokens bool) error {
	return withFolderLocked(ctx, to, func() error {
		scratch, err := newScratchPath(to.DataDir)
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratchFolder(to.DataDir))
		restoration := store.RestoreOptions{Backup: backup, KeepTokens: keepTokens}
		return store.Restore(ctx, restoration, scratch, to.source(), sessionenv.FolderIn(to.DataDir).SaveAll)
	})
}

// Move moves the SQLite store in location.DataDir into the empty database location.Database.
// No core may be running on either.
func Move(ctx context.Context, location Location) error {
	if _, err := os.Stat(storePath(location.DataDir)); err != nil {
		return api.Failure(codeNoStore, "there is no store to move: %w", err).WithHint("name its data folder with --data")
	}
	return withFolderLocked(ctx, location, func() error {
		return store.Move(ctx, storePath(location.DataDir), location.Database, sessionenv.FolderIn(location.DataDir).LoadAll)
	})
}

// withFolderLocked runs fn while no core can start in the data folder.
func withFolderLocked(ctx context.Context, at Location, fn func() error) error {
	if at.Database != "" && !store.IsURL(at.Database) {
		return api.Failure(codeBadDatabaseURL, "the database must be a URL that starts with postgres://")
	}
	lock, err := lockFolder(ctx, at.DataDir)
	if err != nil {
		return err
	}
	err = fn()
	if errors.Is(err, store.ErrStandby) {
		err = api.Failure(codeDatabaseInUse, "%w", err).WithHint("the database must be up, with no core running on it")
	}
	return errors.Join(err, lock.Unlock())
}
