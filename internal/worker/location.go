package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/shellquote"
	"github.com/andon/andon/internal/worker/session"
)

// locationFile holds the path at which a data folder was last used.
const locationFile = "location"

const codeFolderMoved = "data_folder_moved"

// Locate returns the path under which to use a data folder. It refuses a folder that was moved or copied with
// sessions in it, because their worktrees, processes and agents' histories all refer to the old path.
// dir must not contain a symbolic link.
func Locate(dir string) (string, error) {
	last, recorded := lastLocation(dir)
	if !isSameFolder(last, dir) {
		return "", errMoved(last, dir)
	}
	if !recorded {
		_ = disk.WriteFile(filepath.Join(dir, locationFile), []byte(last+"\n")) // A full disk must not keep the process from starting.
	}
	return last, nil
}

// CheckLocation returns the same error as Locate, but writes nothing.
func CheckLocation(dir string) error {
	if last, _ := lastLocation(dir); !isSameFolder(last, dir) {
		return errMoved(last, dir)
	}
	return nil
}

// lastLocation returns the path that a folder's sessions use, and whether its locationFile has that path already.
func lastLocation(dir string) (last string, recorded bool) {
	saved, _ := os.ReadFile(filepath.Join(dir, locationFile)) // A new folder has none.
	last = strings.TrimSuffix(string(saved), "\n")
	sessions, _ := os.ReadDir(filepath.Join(dir, "sessions")) // A new folder has no sessions either.
	if last == "" {
		last = locationInRecords(dir, sessions)
	}
	if len(sessions) == 0 || last == "" {
		last = dir
	}
	return last, string(saved) == last+"\n"
}

// locationInRecords works out where a folder without a locationFile was, from its sessions' own paths.
func locationInRecords(dir string, sessions []fs.DirEntry) string {
	for _, entry := range sessions {
		rec, err := session.ReadRecord(filepath.Join(dir, "sessions", entry.Name()))
		if err != nil || rec.Checkout == nil {
			continue
		}
		if last, found := strings.CutSuffix(rec.Checkout.Scratch, filepath.Join("/sessions", entry.Name(), "git")); found {
			return last
		}
	}
	return ""
}

func isSameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func errMoved(last, now string) error {
	problem := api.Failure(codeFolderMoved, "the data folder %s was at %s, and its sessions' worktrees and agents still go by that path", now, last)
	link := fmt.Sprintf("ln -s %s %s", shellquote.Word(now), shellquote.Word(last))
	if _, err := os.Lstat(last); errors.Is(err, fs.ErrNotExist) {
		return problem.WithHint("move it back, or link the old path to it: `mkdir -p %s && %s`", shellquote.Word(filepath.Dir(last)), link)
	}
	renamed := last + time.Now().Format("-20060102-150405")
	return problem.WithHint("another folder is there now. To use that one, name it with --data. To use this one, "+
		"end any core or worker on the other, and put a link in its place: `mv %s %s && %s`", shellquote.Word(last), shellquote.Word(renamed), link)
}
