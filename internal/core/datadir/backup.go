package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/andon/andon/internal/core/store"
)

func storeFile(dataDir string) string { return filepath.Join(dataDir, StoreFile) }

// openStore also clears away any copy that a killed core was making.
func openStore(ctx context.Context, options Options) (*store.Store, error) {
	if err := os.RemoveAll(scratchFolder(options.DataDir)); err != nil {
		return nil, err
	}
	return store.Open(ctx, cmp.Or(options.Database, storeFile(options.DataDir)))
}

func scratchFolder(dataDir string) string { return filepath.Join(dataDir, "copying") }

// scratchFile names a file in a new folder, which the caller removes.
func scratchFile(dataDir string) (string, error) {
	if err := os.MkdirAll(scratchFolder(dataDir), 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(scratchFolder(dataDir), "")
	return storeFile(dir), err
}

// Backup gives the whole store as of one moment, in a SQLite file that is gone once it is closed.
func (c *Core) Backup(ctx context.Context) (*os.File, error) {
	path, err := scratchFile(c.options.DataDir)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(filepath.Dir(path))
	outside := func() (store.Envs, error) { return nil, nil }
	if folder, ok := c.envs.(envFolder); ok {
		outside = folder.loadAll
	}
	if err := c.store.Backup(ctx, path, outside); err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Restore fills an empty store from a backup. No core may be running on it.
func Restore(ctx context.Context, options Options, backup string, keepTokens bool) error {
	return whileStopped(ctx, options, func() error {
		scratch, err := scratchFile(options.DataDir)
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratchFolder(options.DataDir))
		target := cmp.Or(options.Database, storeFile(options.DataDir))
		return store.Restore(ctx, store.Restoration{Backup: backup, KeepTokens: keepTokens}, scratch, target, envFolderIn(options.DataDir).saveAll)
	})
}

// Move takes a data folder's store to an empty database. No core may be running on either.
func Move(ctx context.Context, options Options) error {
	if _, err := os.Stat(storeFile(options.DataDir)); err != nil {
		return fmt.Errorf("there is no store to move: %w\nname its data folder with --data", err)
	}
	return whileStopped(ctx, options, func() error {
		return store.Move(ctx, storeFile(options.DataDir), options.Database, envFolderIn(options.DataDir).loadAll)
	})
}

func whileStopped(ctx context.Context, options Options, fn func() error) error {
	if options.Database != "" && !store.IsURL(options.Database) {
		return errors.New("the database must be a URL that starts with postgres://")
	}
	lock, err := lockFolder(ctx, options.DataDir)
	if err != nil {
		return err
	}
	err = fn()
	if errors.Is(err, store.ErrStandby) {
		err = fmt.Errorf("%w\nthe database must be up, with no core running on it", err)
	}
	return errors.Join(err, lock.Unlock())
}
