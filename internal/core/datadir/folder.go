// Package datadir manages the core's own files in the data folder: the lock,
// core.id, core.json and the SQLite store. It also backs up, restores and moves
// a store. It runs in the core's process. Start reading at Claim.
package datadir

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/randomid"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/folderlock"
	"github.com/andon/andon/internal/lib/jsonfile"
)

const folderIDLength = 8

// Files in a data folder.
const (
	IDFile    = "core.id"  // holds the folder's id
	StoreFile = "andon.db" // the SQLite store; not used with PostgreSQL
)

const (
	codeFolderInUse = "folder_in_use"
	codeBadCoreFile = "bad_core_file"
)

// Folder is a data folder that this process has locked, whether or not its core is the leader.
type Folder struct {
	dir           string
	lock          *flock.Flock
	id            string
	lastCoreFile  api.CoreFile // core.json as it was when the folder was claimed
	token         atomic.Pointer[string]
	tokenWasGiven bool
}

// Claim locks a data folder against other cores. The operator's token is the first of these that is not
// empty: givenToken, the token in core.json, and a new random token.
func Claim(ctx context.Context, dir, givenToken string) (*Folder, error) {
	lock, err := lockFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, lock: lock, tokenWasGiven: givenToken != ""}
	if err := errors.Join(f.loadID(), f.loadCoreFile()); err != nil {
		return nil, errors.Join(err, f.Release())
	}
	f.token.Store(new(cmp.Or(givenToken, f.lastCoreFile.Token, rand.Text())))
	return f, nil
}

func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	inUse := api.Failure(codeFolderInUse, "another core is already using the data folder %s", dir).
		WithHint("with the same --data, run `andon` to open it or `andon shutdown` to end it; or pass another --data")
	return folderlock.Acquire(ctx, filepath.Join(dir, "core.lock"), inUse)
}

// Release unlocks the folder.
func (f *Folder) Release() error { return f.lock.Unlock() }

// ID returns the id that distinguishes this folder from the folders of other cores that share the store.
func (f *Folder) ID() string { return f.id }

// LastURL returns the URL that was in core.json when the folder was claimed, or "".
func (f *Folder) LastURL() string { return f.lastCoreFile.URL }

// Token returns the operator's token.
func (f *Folder) Token() string { return *f.token.Load() }

// TokenWasGiven reports whether the operator chose the token. Other cores may then have the same token.
func (f *Folder) TokenWasGiven() bool { return f.tokenWasGiven }

// ReplaceToken makes a new operator's token. The next Announce saves it.
func (f *Folder) ReplaceToken() { f.token.Store(new(rand.Text())) }

// Announce writes core.json, from which this user's clients get the core's URL and the token.
func (f *Folder) Announce(url string) error {
	content := api.CoreFile{URL: url, Token: f.Token(), PID: os.Getpid()}
	if err := jsonfile.Write(filepath.Join(f.dir, api.CoreFileName), content); err != nil {
		return fmt.Errorf("write %s: %w", api.CoreFileName, err)
	}
	return nil
}

// loadID reads the folder's id, or creates it on first use.
func (f *Folder) loadID() error {
	path := filepath.Join(f.dir, IDFile)
	id, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		f.id = string(id)
		return err
	}
	f.id = randomid.New(folderIDLength)
	if err := disk.WriteFile(path, []byte(f.id)); err != nil {
		return fmt.Errorf("write %s: %w", IDFile, err)
	}
	return nil
}

func (f *Folder) loadCoreFile() error {
	err := jsonfile.Read(filepath.Join(f.dir, api.CoreFileName), &f.lastCoreFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return api.Failure(codeBadCoreFile, "%w", err).WithHint("delete it to get a new token")
	}
	return nil
}
