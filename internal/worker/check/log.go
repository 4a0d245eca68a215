package check

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/internal/agent"
)

const blockSize = 1 << 20

// hideInFile replaces a check's log with a copy in which the secrets are hidden.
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
	defer clean.Cleanup() //nolint:errcheck // A leftover file is deleted with the session's folder.
	lines := bufio.NewReaderSize(file, blockSize)
	for {
		// No secret spans two lines, so each block is extended to the end of a line.
		block, err := io.ReadAll(io.LimitReader(lines, blockSize))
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
		if _, err := clean.WriteString(agent.HideSecrets(string(block)+string(rest), secrets)); err != nil {
			return err
		}
	}
}
