package pi

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const (
	// copiedHistoryFile is the history that a fork starts from, in the fork's home folder.
	copiedHistoryFile = "origin.jsonl"
	// copyBufferSize bounds the memory for copying a history, whatever the agent wrote there. A history mark's line
	// is far shorter.
	copyBufferSize = 64 << 10
)

// errNoHistoryMark says that a history does not contain the wanted history mark. Pi may still write it later.
var errNoHistoryMark = errors.New("pi's history does not have that turn")

// historyFiles implements agent.History.
type historyFiles struct{}

func (historyFiles) HasUnusedCopy(home string) bool {
	_, err := os.Lstat(filepath.Join(home, copiedHistoryFile))
	return err == nil && len(historiesIn(os.DirFS(home))) == 0
}

// Copy follows no symlink out of fromHome, because the agent may have written anything there.
func (historyFiles) Copy(fromHome, toHome, mark string) error {
	home, err := os.OpenRoot(fromHome)
	if err != nil {
		return err
	}
	defer home.Close()
	if err := os.MkdirAll(toHome, 0o700); err != nil {
		return err
	}
	for _, name := range append(historiesIn(home.FS()), copiedHistoryFile) {
		if info, err := home.Lstat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := copyUpToHistoryMark(home, name, filepath.Join(toHome, copiedHistoryFile), mark); !errors.Is(err, errNoHistoryMark) {
			return err
		}
	}
	return errNoHistoryMark
}

func historiesIn(home fs.FS) []string {
	names, _ := fs.Glob(home, historyDir+"/*.jsonl") // Glob fails only for a malformed pattern.
	return names
}

// copyUpToHistoryMark copies a history up to and including the line that has the mark. Pi continues from the last
// line of its history.
func copyUpToHistoryMark(home *os.Root, name, destination, mark string) error {
	source, err := home.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := renameio.NewPendingFile(destination, renameio.WithTempDir(filepath.Dir(destination)), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer copied.Cleanup() //nolint:errcheck // A failure only leaves a temporary file behind.
	lines := bufio.NewReaderSize(source, copyBufferSize)
	startsLine := true
	for {
		piece, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return errNoHistoryMark
		}
		endsLine := err == nil
		if endsLine || errors.Is(err, bufio.ErrBufferFull) {
			_, err = copied.Write(piece)
		}
		if err != nil {
			return err
		}
		if startsLine && endsLine && bytes.Contains(piece, []byte(mark)) {
			if entry, _ := decode[struct{ ID string }](piece); entry.ID == mark {
				return copied.CloseAtomicallyReplace()
			}
		}
		startsLine = endsLine
	}
}
