package filesync

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/git/sandboxrepo"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// clone is the git folder in the sandbox. The guest reads and writes it as git does, including git's locks,
// because the image may have no git.
type clone struct {
	dir    string
	idSize int
}

// A table of refs also has entries with these names. An entry's Sum is the ref's text.
const (
	stashPrefix    = "stash/"    // followed by a number, from 0 for the oldest
	detachedPrefix = "detached/" // followed by the id of a commit that may be on no branch
	halfDone       = "half-done" // a rebase or a similar operation is in progress
)

func ref(text string) entry { return entry{Sum: text} }

func (c clone) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(c.dir, name)) // Like git, ignore what can't be read.
	return strings.TrimSpace(string(text))
}

var leftDetached = lazyregexp.New(`\tcheckout: moving from ([0-9a-f]{40,64}) to `)

func (c clone) refs() table {
	// Read the loose refs first, because git packs a ref before it deletes its file.
	refs := table{}
	_ = fs.WalkDir(os.DirFS(c.dir), "refs", func(name string, file fs.DirEntry, err error) error {
		if err == nil && file.Type().IsRegular() && !strings.HasSuffix(name, ".lock") {
			refs.set(name, ref(c.read(name)))
		}
		return nil
	})
	for line := range strings.Lines(c.read("packed-refs")) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(name, "refs/") && refs[name] == absent {
			refs[name] = ref(id)
		}
	}
	merging, _, _ := strings.Cut(c.read(sandboxrepo.MergeHead), "\n")
	refs.set(sandboxrepo.MergeHead, ref(merging))
	refs.set(sandboxrepo.Head, ref(c.read(sandboxrepo.Head)))

	for n, line := range strings.Split(c.read("logs/refs/stash"), "\n") {
		if fields := strings.Fields(line); len(fields) > 1 {
			refs[stashPrefix+strconv.Itoa(n)] = ref(fields[1])
		}
	}
	for _, match := range leftDetached().FindAllStringSubmatch(c.read("logs/HEAD"), -1) {
		refs[detachedPrefix+match[1]] = ref(match[1])
	}
	for _, name := range []string{"rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"} {
		refs.set(detachedPrefix+c.read(name), ref(c.read(name)))
	}
	for _, name := range []string{"rebase-merge", "rebase-apply", "sequencer", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		if _, err := os.Lstat(filepath.Join(c.dir, name)); err == nil {
			refs[halfDone] = ref(name)
		}
	}
	return refs
}

func (c clone) index() (index, error) {
	data, err := os.ReadFile(filepath.Join(c.dir, "index"))
	if err != nil && !isMissing(err) {
		return index{}, err
	}
	return parseIndex(data, c.idSize)
}

// objects lists the files of the objects that were created in the sandbox. The worker's packs have a .keep file,
// and are skipped.
func (c clone) objects() table {
	found := table{}
	_ = fs.WalkDir(os.DirFS(c.dir), "objects", func(name string, file fs.DirEntry, err error) error {
		if err != nil || !objectFile().MatchString(name) {
			return nil
		}
		if _, err := os.Lstat(filepath.Join(c.dir, strings.TrimSuffix(name, ".pack")+".keep")); err == nil {
			return nil
		}
		if info, err := file.Info(); err == nil {
			found[name] = entry{Mode: kindFile, Size: info.Size()}
		}
		return nil
	})
	return found
}

var objectFile = lazyregexp.New(`^objects/(?:([0-9a-f]{2})/([0-9a-f]{38,62})|pack/pack-[0-9a-f]{40,64}\.pack)$`)

// move changes refs and index entries, all or none. It returns errChanged if one of them no longer has the
// expected old value.
func (c clone) move(refs, staged []change) error {
	var locks lockSet
	defer locks.release()
	if len(staged) > 0 {
		if err := c.restage(&locks, staged); err != nil {
			return err
		}
	}
	stashes := table{}
	for _, r := range refs {
		if strings.HasPrefix(r.Name, stashPrefix) {
			stashes[r.Name] = r.Now
		} else if err := locks.take(filepath.Join(c.dir, r.Name), func() ([]byte, error) { return asLine(r.Now.Sum), nil }); err != nil {
			return err
		}
	}
	if err := c.restash(&locks, stashes); err != nil {
		return err
	}
	now := c.refs()
	for _, r := range refs {
		if now[r.Name] != r.Was {
			return errChanged
		}
	}
	return locks.commit()
}

func asLine(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text + "\n")
}

func (c clone) restage(locks *lockSet, staged []change) error {
	file := filepath.Join(c.dir, "index")
	err := locks.take(file, func() ([]byte, error) {
		x, err := c.index()
		if err != nil {
			return nil, err
		}
		now := x.table()
		for _, line := range staged {
			if now[line.Name] != line.Was {
				return nil, errChanged
			}
			err = cmp.Or(err, x.set(line.Name, line.Now))
		}
		return x.bytes(), err
	})
	if old, statErr := os.Stat(file); err == nil && statErr == nil {
		// Keep the index's timestamp, because git trusts the stat data of files that are older than the index.
		return os.Chtimes(file+".lock", time.Time{}, old.ModTime())
	}
	return err
}

// restash writes the list of stashes, which git stores as a reflog, into a clone that has none.
func (c clone) restash(locks *lockSet, stashes table) error {
	var log []byte
	last := strings.Repeat("0", 2*c.idSize)
	for n := 0; stashes[stashPrefix+strconv.Itoa(n)] != absent; n++ {
		id := stashes[stashPrefix+strconv.Itoa(n)].Sum
		log = fmt.Appendf(log, "%s %s Andon <andon@localhost> %d +0000\tFrom before the session was resumed\n", last, id, time.Now().Unix())
		last = id
	}
	if log == nil {
		return nil
	}
	return cmp.Or(locks.take(filepath.Join(c.dir, "logs/refs/stash"), func() ([]byte, error) { return log, nil }),
		locks.take(filepath.Join(c.dir, "refs/stash"), func() ([]byte, error) { return asLine(last), nil }))
}

// lockSet holds git's lock files. Each contains the next content of its file, or is empty if the file is to be
// deleted.
type lockSet struct{ files []string }

const lockTimeout = 2 * time.Second

func (l *lockSet) take(file string, next func() ([]byte, error)) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	start := time.Now()
	for {
		lock, err := os.OpenFile(file+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) && time.Since(start) < lockTimeout {
			time.Sleep(20 * time.Millisecond)
			continue
		}
		if err != nil {
			return fmt.Errorf("git is busy there: %w", err)
		}
		l.files = append(l.files, file)
		content, err := next()
		_, writeErr := lock.Write(content)
		return cmp.Or(err, writeErr, lock.Close())
	}
}

func (l *lockSet) commit() error {
	for ; len(l.files) > 0; l.files = l.files[1:] {
		file := l.files[0]
		info, err := os.Stat(file + ".lock")
		if err == nil && info.Size() == 0 {
			err = cmp.Or(os.Remove(file), os.Remove(file+".lock"))
		} else if err == nil {
			err = os.Rename(file+".lock", file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lockSet) release() {
	for _, file := range l.files {
		_ = os.Remove(file + ".lock") // If a lock stays, git tells the user.
	}
}
