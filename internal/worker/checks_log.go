package worker

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/internal/agent"
)

// hideInFile replaces a check's log with one that has no secrets in it.
func hideInFile(path string, secrets []string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	clean, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer clean.Cleanup() //nolint:errcheck // A leftover goes with the session's folder.
	lines := bufio.NewReaderSize(file, 1<<20)
	for {
		// No secret spans two lines, so each block is read on to the end of a line.
		block, err := io.ReadAll(io.LimitReader(lines, 1<<20))
		if err != nil {
			return err
		}
		if len(block) == 0 {
			return clean.CloseAtomicallyReplace()
		}
		rest, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if _, err := clean.WriteString(agent.Hide(string(block)+string(rest), secrets)); err != nil {
			return err
		}
	}
}
