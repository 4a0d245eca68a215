package core

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/folderlock"
)

const folderIDLength = 8

// Files in a data folder.
const (
	IDFile    = "core.id"  // tells it from the folders of other cores
	StoreFile = "andon.db" // the store, unless that is in PostgreSQL
)

// Folder is a data folder that this process holds, whether or not it leads.
type Folder struct {
	dir   string
	lock  *flock.Flock
	id    string       // tells it from the folders of other cores that share the store
	file  api.CoreFile // as it was found
	token atomic.Pointer[string]
	given bool // the operator chose the token, and may have given it to other cores too
}

// ClaimFolder keeps other cores out of a data folder. The operator's token is
// the one that is given, or else the one that the folder had, or else a new one.
func ClaimFolder(ctx context.Context, dir, token string) (*Folder, error) {
	lock, err := lockFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, lock: lock, given: token != ""}
	if err := errors.Join(f.loadID(), f.loadCoreFile()); err != nil {
		return nil, errors.Join(err, f.Release())
	}
	f.token.Store(new(cmp.Or(token, f.file.Token, rand.Text())))
	return f, nil
}

func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	return folderlock.Take(ctx, filepath.Join(dir, "core.lock"), fmt.Errorf("another core is already using the data folder %s\n"+
		"with the same --data, run `andon` to open it or `andon shutdown` to end it; or pass another --data", dir))
}

// Release lets another core have the folder.
func (f *Folder) Release() error { return f.lock.Unlock() }

// LastURL is where the folder's clients were last told to find the core, if anywhere.
func (f *Folder) LastURL() string { return f.file.URL }

// Token is the operator's.
func (f *Folder) Token() string { return *f.token.Load() }

// WorkerToken is the built-in worker's, for when it must dial another core. It ends with the operator's.
func (f *Folder) WorkerToken() string { return hex.EncodeToString(sign(f.Token(), "built-in worker")) }

func (f *Folder) replaceToken() { f.token.Store(new(rand.Text())) }

// Announce writes core.json, which tells this user's clients where the core is.
func (f *Folder) Announce(url string) error {
	text, err := json.Marshal(api.CoreFile{URL: url, Token: f.Token(), PID: os.Getpid()})
	if err != nil {
		return err
	}
	if err := disk.ReplaceJSON(filepath.Join(f.dir, api.CoreFileName), append(text, '\n')); err != nil {
		return fmt.Errorf("write %s: %w", api.CoreFileName, err)
	}
	return nil
}

func (f *Folder) loadID() error {
	id, err := os.ReadFile(filepath.Join(f.dir, IDFile))
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(newID(folderIDLength))
		err = f.write(IDFile, id)
	}
	f.id = string(id)
	return err
}

func (f *Folder) loadCoreFile() error {
	path := filepath.Join(f.dir, api.CoreFileName)
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &f.file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read %s: %w\ndelete it to get a new token", path, err)
	}
	return nil
}

func (f *Folder) write(name string, content []byte) error {
	if err := disk.WriteFile(filepath.Join(f.dir, name), content); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}
