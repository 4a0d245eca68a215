package core

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// envFolder keeps the values of each session's env, in a file of its own. They
// are often secrets, and the log can never forget.
type envFolder string

func (f envFolder) path(sessionID string) string { return filepath.Join(string(f), sessionID+".json") }

func (f envFolder) save(sessionID string, env map[string]string) error {
	if len(env) == 0 {
		return nil
	}
	text, err := json.Marshal(env)
	if err == nil {
		err = os.MkdirAll(string(f), 0o700)
	}
	if err == nil {
		err = renameio.WriteFile(f.path(sessionID), text, 0o600, renameio.WithTempDir(string(f)))
	}
	if err != nil {
		return fmt.Errorf("save the session's env: %w", err)
	}
	return nil
}

func (f envFolder) load(sessionID string) (env map[string]string, err error) {
	text, err := os.ReadFile(f.path(sessionID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &env)
	}
	return env, err
}

func (f envFolder) remove(sessionID string) error {
	if err := os.Remove(f.path(sessionID)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
