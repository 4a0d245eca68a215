package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

// savedBackup is the output of andon backup.
type savedBackup struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup [FILE]",
		Short: "Copy the running core's store to a new file",
		Long: `Copy a consistent snapshot of the running core's store to a new file. It has the
event log, the task queue, the hashes of tokens and the values of sessions'
--env. It does not have worktrees or recordings, which stay with the workers.

With no FILE, the backup goes in the current folder. If that is in a git
checkout, it goes in backups/ in the data folder.`,
		Example: "  andon backup\n  andon backup ~/backups/monday.backup",
		Args:    maxArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			if len(args) > 0 {
				return writeBackup(ctx, a, absolutePath(args[0]))
			}
			folder, err := backupFolder(ctx, a)
			if err != nil {
				return err
			}
			return writeBackup(ctx, a, filepath.Join(folder, time.Now().Format("andon-20060102-150405.backup")))
		}),
	}
}

// backupFolder returns the folder for a backup with no file name. It avoids a git checkout, where the secrets in
// the backup could be committed.
func backupFolder(ctx context.Context, a *app) (string, error) {
	if currentRepo(ctx) == "" {
		return absolutePath("."), nil
	}
	folder := filepath.Join(a.dataDir(), "backups")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", api.Failure(codeWriteFailed, "can't make a folder for the backup: %w", err).
			WithHint("name a file outside the repository")
	}
	return folder, nil
}

func writeBackup(ctx context.Context, a *app, path string) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM) // so that an interrupt leaves no partial file
	defer stop()
	if _, err := os.Lstat(path); err == nil {
		return api.Conflict(codeFileExists, "%s exists", path).WithHint("name a new file")
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := a.connect(); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return api.Failure(codeWriteFailed, "can't write %s: %w", path, err)
	}
	defer func() { _ = file.Cleanup() }() // Cleanup does nothing once the file is in place.
	a.out.ShowProgress("copying the store")
	size, err := a.core.Backup(ctx, file)
	if err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	if a.json {
		a.out.PrintJSON(savedBackup{path, size})
	} else {
		a.out.Printf("%s  %s", render.Path(path), humanize.IBytes(uint64(size)))
	}
	return nil
}
