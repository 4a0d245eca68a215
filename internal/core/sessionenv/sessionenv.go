package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/lib/disk"
)

// envs keeps the values of each session's env. They are often secrets, and the log does not forget.
type envs interface {
	save(sessionID string, env map[string]string) error
	load(sessionID string) (map[string]string, error)
	remove(sessionID string) error
}

func envsOf(s *store.Store, dataDir string) envs {
	if s.Shared() {
		return envTable{s}
	}
	return envFolderIn(dataDir)
}

// removeEnvs forgets a session's env, and its caller's variables.
func (c *Core) removeEnvs(sessionID string) error {
	return errors.Join(c.envs.remove(sessionID), callerEnvsIn(c.options.DataDir).remove(sessionID))
}

// envTable is where the next leader will find them.
type envTable struct{ store *store.Store }

func (t envTable) save(sessionID string, env map[string]string) error {
	if len(env) == 0 {
		return nil
	}
	return t.store.Update(context.Background(), func(tx *store.Tx) error { return tx.SaveEnv(sessionID, env) })
}

func (t envTable) load(sessionID string) (map[string]string, error) {
	return store.Read(context.Background(), t.store, func(v store.View) (map[string]string, error) { return v.Env(sessionID) })
}

func (t envTable) remove(sessionID string) error {
	return t.store.Update(context.Background(), func(tx *store.Tx) error { return tx.RemoveEnv(sessionID) })
}

// envFolder has a file for each session, so that a removal leaves nothing in the store's free pages.
type envFolder string

func envFolderIn(dataDir string) envFolder { return envFolder(filepath.Join(dataDir, "env")) }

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
		err = disk.WriteFile(f.path(sessionID), text)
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

func (f envFolder) loadAll() (store.Envs, error) {
	files, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	all := store.Envs{}
	for _, file := range files {
		if id, whole := strings.CutSuffix(file.Name(), ".json"); whole && err == nil {
			all[id], err = f.load(id)
		}
	}
	return all, err
}

func (f envFolder) saveAll(all store.Envs) error {
	for id, env := range all {
		if !filepath.IsLocal(id) {
			return fmt.Errorf("%q is not a session's id", id)
		}
		if err := f.save(id, env); err != nil {
			return err
		}
	}
	return nil
}
