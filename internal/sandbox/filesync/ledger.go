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

// ledger is what the worker remembers of a sandbox: above all the versions on
// which both sides last agreed, by which it tells whose change a difference is.
type ledger struct {
	Work, Ignored, Homely table
	WorkMemos, HomeMemos  memos
	Wanted                table // names to look at even if they are ignored

	Refs, Index table
	IndexStamp  string // of the worktree's index, if Index is the same as that
	Given, Tags table  // the base and the tags, as they were sent
	Kept        table  // the clone's other refs
	Packs       table  // that are in quarantine
	Shallow     []string
	Exclude     string
	Exclusions  string // the worktree's, when Exclude was read
	HalfDone    bool

	Boot, HomeBoot string // of the worker's machine, when each was last compared

	Filled, HomeFilled, Seeded bool
	Taken, HomeTaken           int64 // of the worker's disk, by what came out
}

func newLedger() *ledger {
	return &ledger{
		Boot: thisBoot(), HomeBoot: thisBoot(),
		Work: table{}, Ignored: table{}, Homely: table{}, Wanted: table{},
		Refs: table{}, Index: table{}, Given: table{}, Tags: table{}, Kept: table{}, Packs: table{},
	}
}

// thisBoot is empty on systems other than Linux.
func thisBoot() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}

// intent is saved before changes are made. Without it, after a kill, a change
// that we made would pass for one of that side's own.
type intent struct{ In, Out table }

// settle notes in base the changes that turn out to have been made.
func (i intent) settle(base, here, there table) {
	for name, e := range i.Out {
		if here[name] == e {
			base.set(name, e)
		}
	}
	for name, e := range i.In {
		if there[name] == e {
			base.set(name, e)
		}
	}
}

// agree is reconcile for a table that has this name in the state folder. It
// saves its intent, which stands until the next one, or a Sync that ends well.
func (s *syncer) agree(name string, base, here, there table) (in, out table, err error) {
	file := filepath.Join(s.state, name+".intent")
	var last intent
	if err := load(file, &last); err != nil {
		return nil, nil, err
	}
	if len(last.In)+len(last.Out) > 0 {
		last.settle(base, here, there)
		if err := s.save(); err != nil {
			return nil, nil, err
		}
		if err := os.Remove(file); err != nil {
			return nil, nil, err
		}
	}
	in, out, agreed := reconcile(base, here, there)
	s.dirty = s.dirty || agreed
	if len(in)+len(out) == 0 {
		return in, out, nil
	}
	s.dirty, s.intents = true, append(s.intents, file)
	return in, out, store(file, intent{in, out})
}

func (s *syncer) save() error { return store(filepath.Join(s.state, "ledger"), s.ledger) }

// load leaves value as it is if there is no file, or a power cut has left it empty.
func load(name string, value any) error {
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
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
