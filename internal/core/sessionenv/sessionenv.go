// Package sessionenv keeps the values of each session's environment variables.
// It runs in the core. The values are often secrets, so they stay out of the
// event log, which is never edited. Start reading at Store.
package sessionenv

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/andon/andon/internal/core/store"
)

// Store holds two sets of variables for each session: the env that was asked
// for, and the caller's env, which has the variables of the shell that asked.
type Store struct {
	env backend
	// callerEnv describes this machine, so it is never in a shared database or in a backup.
	callerEnv Folder
}

type backend interface {
	save(sessionID string, env map[string]string) error
	load(sessionID string) (map[string]string, error)
	remove(sessionID string) error
}

// New returns a Store that keeps each env in the data folder or, if other cores share the database, in the database.
func New(db *store.Store, dataDir string) *Store {
	s := &Store{env: FolderIn(dataDir), callerEnv: Folder(filepath.Join(dataDir, "caller-env"))}
	if db.Shared() {
		s.env = table{db}
	}
	return s
}

// Save stores both sets of a new session's variables. An empty set writes nothing.
func (s *Store) Save(sessionID string, env, callerEnv map[string]string) error {
	if err := s.env.save(sessionID, env); err != nil {
		return err
	}
	return s.callerEnv.save(sessionID, callerEnv)
}

// Env returns the env that was asked for, or nil if there is none.
func (s *Store) Env(sessionID string) (map[string]string, error) { return s.env.load(sessionID) }

// CallerEnv returns the caller's env, or nil if there is none.
func (s *Store) CallerEnv(sessionID string) (map[string]string, error) {
	return s.callerEnv.load(sessionID)
}

// RemoveCallerEnv deletes the caller's env, which is needed only until a worker has launched the session.
func (s *Store) RemoveCallerEnv(sessionID string) error { return s.callerEnv.remove(sessionID) }

// Remove deletes both sets of a session's variables.
func (s *Store) Remove(sessionID string) error {
	return errors.Join(s.env.remove(sessionID), s.callerEnv.remove(sessionID))
}

// OutsideDatabase returns the envs that are kept in files. A backup must add them to its copy of the database.
func (s *Store) OutsideDatabase() (store.Envs, error) {
	if folder, ok := s.env.(Folder); ok {
		return folder.LoadAll()
	}
	return nil, nil
}

// table keeps each env in a shared database, where the next leader can read it.
type table struct{ db *store.Store }

func (t table) save(sessionID string, env map[string]string) error {
	if len(env) == 0 {
		return nil
	}
	return t.db.Update(context.Background(), func(tx *store.Tx) error { return tx.Envs().Save(sessionID, env) })
}

func (t table) load(sessionID string) (map[string]string, error) {
	return store.Read(context.Background(), t.db, func(v store.View) (map[string]string, error) { return v.Envs().Get(sessionID) })
}

func (t table) remove(sessionID string) error {
	return t.db.Update(context.Background(), func(tx *store.Tx) error { return tx.Envs().Remove(sessionID) })
}
