package sessionenv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/lib/jsonfile"
)

// Folder is a folder with one JSON file for each session. When the store is SQLite, envs are
// kept in files, because a deleted row would stay readable in the database's free pages.
type Folder string

// FolderIn returns the folder that holds each session's env in a data folder.
func FolderIn(dataDir string) Folder { return Folder(filepath.Join(dataDir, "env")) }

func (f Folder) path(sessionID string) string { return filepath.Join(string(f), sessionID+".json") }

func (f Folder) save(sessionID string, env map[string]string) error {
	if len(env) == 0 {
		return nil
	}
	err := os.MkdirAll(string(f), 0o700)
	if err == nil {
		err = jsonfile.Write(f.path(sessionID), env)
	}
	if err != nil {
		return fmt.Errorf("save the session's env: %w", err)
	}
	return nil
}

func (f Folder) load(sessionID string) (map[string]string, error) {
	var env map[string]string
	err := jsonfile.Read(f.path(sessionID), &env)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return env, err
}

func (f Folder) remove(sessionID string) error {
	if err := os.Remove(f.path(sessionID)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// LoadAll reads the env of every session.
func (f Folder) LoadAll() (store.Envs, error) {
	files, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	all := store.Envs{}
	for _, file := range files {
		sessionID, isJSON := strings.CutSuffix(file.Name(), ".json")
		if !isJSON {
			continue // a temporary file of an unfinished write
		}
		all[sessionID], err = f.load(sessionID)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// SaveAll writes the env of every session. The ids come from a backup, so each is checked before it becomes a path.
func (f Folder) SaveAll(all store.Envs) error {
	for sessionID, env := range all {
		if !filepath.IsLocal(sessionID) {
			return fmt.Errorf("%q is not a session's id", sessionID)
		}
		if err := f.save(sessionID, env); err != nil {
			return err
		}
	}
	return nil
}
