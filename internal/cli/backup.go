package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
)

// savedBackup is what andon backup prints.
type savedBackup struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup [FILE]",
		Short: "Copy the running core's store to a new file",
		Long: `Copy the running core's store, as of one moment, to a new file: the log, the
queue, tokens' hashes and the values of sessions' env. Worktrees and recordings
stay with the workers, and are not in it. andon restore puts it back.

With no FILE it goes in the current folder or, if that is in a git checkout, in
backups/ in the data folder.`,
		Example: "  andon backup\n  andon backup ~/backups/monday.backup",
		Args:    atMost(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			if len(args) > 0 {
				return a.backup(ctx, absolute(args[0]))
			}
			folder, err := a.backupFolder(ctx)
			if err != nil {
				return err
			}
			return a.backup(ctx, filepath.Join(folder, time.Now().Format("andon-20060102-150405.backup")))
		}),
	}
}

// backupFolder keeps the store's secrets out of a checkout, where they could be committed.
func (a *app) backupFolder(ctx context.Context) (string, error) {
	if currentRepo(ctx) == "" {
		return absolute("."), nil
	}
	folder := filepath.Join(a.dataDir(), "backups")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", fmt.Errorf("can't make a folder for the backup: %w\nname a file outside the repository", err)
	}
	return folder, nil
}

func (a *app) backup(ctx context.Context, path string) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM) // so that no part of one is left
	defer stop()
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists\nname a new file", path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := a.connect(); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return fmt.Errorf("can't write %s: %w", path, err)
	}
	defer func() { _ = file.Cleanup() }() // It does nothing after a success.
	a.progress.show("copying the store")
	size, err := a.core.Backup(ctx, file)
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	switch {
	case err != nil:
	case a.json:
		a.printJSON(savedBackup{path, size})
	default:
		a.printf("%s  %s", homeAsTilde(path), humanize.IBytes(uint64(size)))
	}
	return err
}
