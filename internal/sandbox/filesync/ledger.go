package filesync

import (
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ledger is what the worker remembers about a sandbox. Most of it is the versions on which both sides last
// agreed, which show which side has changed a file. It is stored with gob, so its field names must not change.
type ledger struct {
	Work, Ignored, Homely table    // the agreed versions of the work, the ignored files and the agent's home folder (Homely)
	WorkMemos, HomeMemos  sumCache // the cached sums of the worker's files
	Wanted                table    // names to sync even if they are ignored

	Refs, Index table    // the agreed versions of the session's refs and of the index
	IndexStamp  string   // the stamp of the worktree's index, if Index equals that index
	Given, Tags table    // the base branch (Given) and the tags, as they were sent to the clone
	Kept        table    // the clone's other refs, as they were saved on the worker
	Packs       table    // the clone's packs that are already in quarantine
	Shallow     []string // the commits at which the clone's history is cut off
	Exclude     string   // the clone's info/exclude
	Exclusions  string   // the worktree's exclusions at the time when Exclude was read
	HalfDone    bool     // a rebase or a similar operation is in progress in the clone

	Boot, HomeBoot string // the worker's boot id when the work and the home were last compared

	Filled, HomeFilled, Seeded bool  // the work, the home folder and the clone have been copied in once
	Taken, HomeTaken           int64 // how many bytes the sandbox has added to the worker's disk
}

func newLedger() *ledger {
	return &ledger{
		Boot: thisBoot(), HomeBoot: thisBoot(),
		Work: table{}, Ignored: table{}, Homely: table{}, Wanted: table{},
		Refs: table{}, Index: table{}, Given: table{}, Tags: table{}, Kept: table{}, Packs: table{},
	}
}

// thisBoot returns an id that changes whenever this machine boots. It is empty on systems other than Linux.
func thisBoot() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}

// intent lists the changes that a sync is about to make, and is saved before it makes them. Without it, a change
// that a killed sync had copied to one side would look like an edit that was made on that side.
type intent struct{ In, Out table }

// settle records in base the intended changes that turn out to have been made.
func (i intent) settle(base, onWorker, inSandbox table) {
	for name, e := range i.Out {
		if onWorker[name] == e {
			base.set(name, e)
		}
	}
	for name, e := range i.In {
		if inSandbox[name] == e {
			base.set(name, e)
		}
	}
}

// planChanges runs reconcile for the table with this name, and saves the result as its intent. The intent is kept
// until the next one replaces it or a Sync succeeds.
func (s *syncer) planChanges(name string, base, onWorker, inSandbox table) (in, out table, err error) {
	file := filepath.Join(s.stateDir, name+".intent")
	var last intent
	if err := load(file, &last); err != nil {
		return nil, nil, err
	}
	if len(last.In)+len(last.Out) > 0 {
		last.settle(base, onWorker, inSandbox)
		if err := s.save(); err != nil {
			return nil, nil, err
		}
		if err := os.Remove(file); err != nil {
			return nil, nil, err
		}
	}
	in, out, agreed := reconcile(base, onWorker, inSandbox)
	s.dirty = s.dirty || agreed
	if len(in)+len(out) == 0 {
		return in, out, nil
	}
	s.dirty = true
	s.intents = append(s.intents, file)
	return in, out, store(file, intent{in, out})
}

func (s *syncer) save() error { return store(filepath.Join(s.stateDir, "ledger"), s.ledger) }

// load decodes a gob file. It leaves value unchanged if the file is missing, or a power cut has left it empty.
func load(name string, value any) error {
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if err := gob.NewDecoder(file).Decode(value); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func store(name string, value any) error {
	file, err := os.OpenFile(name+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := cmp.Or(gob.NewEncoder(file).Encode(value), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
