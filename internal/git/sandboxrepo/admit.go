package sandboxrepo

import (
	"bufio"
	"cmp"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// MaxObjectSize bounds an object or a pack from a sandbox, and with it git's memory.
const MaxObjectSize = 512 << 20

const (
	maxTreeSize    = 16 << 20 // also of a commit or a tag
	objectOverhead = 4096     // what a loose object takes of a disk beyond its size
)

// ErrNoRoom says that objects would take more of the disk than was allowed.
var ErrNoRoom = errors.New("no room for the objects")

func (t Repo) quarantined() (gitcmd.Runner, error) {
	runner := t.git.WithEnv("GIT_OBJECT_DIRECTORY=" + t.quarantine).WithConfig("core.fsync=none")
	return runner, cmp.Or(os.MkdirAll(filepath.Join(t.quarantine, "pack"), 0o700),
		fsutil.WriteBelow(t.quarantine, "info/alternates", []byte(filepath.Join(t.commonDir, "objects")+"\n")))
}

// withMemoryLimit ends a git that hostile objects would have take all memory.
func withMemoryLimit(runner gitcmd.Runner) gitcmd.Runner {
	return runner.WithEnv("GIT_ALLOC_LIMIT=" + strconv.Itoa(MaxObjectSize+1<<20)).WithConfig("pack.threads=1")
}

func (t Repo) loosePath(id string) string { return filepath.Join(t.quarantine, id[:2], id[2:]) }

// HasLoose reports whether HoldLoose has taken an object.
func (t Repo) HasLoose(id string) bool { return fsutil.Exists(t.loosePath(id)) }

// QuarantineLoose moves a file into quarantine, if it is the loose object of that id.
func (t Repo) QuarantineLoose(id string, file *os.File) error {
	inflated, err := zlib.NewReader(bufio.NewReader(file))
	if err != nil {
		return fmt.Errorf("object %s is corrupt", id)
	}
	sum := sha256.New()
	if t.IDLength() == 2*sha1.Size {
		sum = sha1.New()
	}
	if _, err := io.Copy(sum, io.LimitReader(inflated, MaxObjectSize)); err != nil || hex.EncodeToString(sum.Sum(nil)) != id {
		return fmt.Errorf("object %s is corrupt or too large", id)
	}
	if err := os.MkdirAll(filepath.Dir(t.loosePath(id)), 0o700); err != nil {
		return err
	}
	return os.Rename(file.Name(), t.loosePath(id))
}

// QuarantinePack copies a pack into quarantine with an index of our own making, and gives what its objects cost.
func (t Repo) QuarantinePack(ctx context.Context, file *os.File, room int64) (cost int64, err error) {
	var header [12]byte
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return 0, errors.New("a pack is corrupt")
	}
	cost = int64(binary.BigEndian.Uint32(header[8:])) * objectOverhead
	if cost > room {
		return 0, ErrNoRoom
	}
	runner, err := t.quarantined()
	if err != nil {
		return 0, err
	}
	runner = runner.WithInput(file)
	err = withMemoryLimit(runner).Run(ctx, "index-pack", "--stdin")
	leftovers, _ := os.ReadDir(filepath.Join(t.quarantine, "pack"))
	for _, leftover := range leftovers {
		if strings.HasPrefix(leftover.Name(), "tmp_") {
			_ = os.Remove(filepath.Join(t.quarantine, "pack", leftover.Name())) // it goes with the quarantine otherwise
		}
	}
	return cost, err
}

// Admit brings objects, and all that they lead to, from quarantine into the
// repository: all of them if they are whole and harmless, and otherwise none.
// wanted has the type that each must be of; "tag" allows a commit too.
func (t Repo) Admit(ctx context.Context, wanted map[string]string, room int64) (cost int64, err error) {
	runner, err := t.quarantined()
	if err != nil || len(wanted) == 0 {
		return 0, err
	}
	runner = withMemoryLimit(runner)
	ids := slices.Sorted(maps.Keys(wanted))
	fresh, err := runner.WithStdin(ids, "\n").Lines(ctx, "rev-list", "--objects", "--no-object-names", "--stdin", "--not", "--branches", "--remotes")
	if err != nil {
		return 0, err
	}
	described, err := runner.WithStdin(slices.Concat(fresh, ids), "\n").Lines(ctx, "cat-file", "--batch-check", "--buffer")
	if err != nil {
		return 0, err
	}
	var commits []string
	for i, line := range described {
		var id, kind string
		var size int64
		if _, err := fmt.Sscan(line, &id, &kind, &size); err != nil {
			return 0, fmt.Errorf("object %s is missing", id)
		}
		switch want := wanted[id]; {
		case want != "" && kind != want && (want != "tag" || kind != "commit"):
			return 0, fmt.Errorf("object %s is a %s, and not a %s", id, kind, want)
		case i >= len(fresh):
			continue
		case size > MaxObjectSize, kind != "blob" && size > maxTreeSize:
			return 0, fmt.Errorf("object %s is too large", id)
		case kind == "commit":
			commits = append(commits, id)
		}
		cost += size + objectOverhead
	}
	if len(fresh) == 0 {
		return 0, nil
	} else if cost > room {
		return 0, ErrNoRoom
	}
	if err := t.checkTreeSizes(ctx, runner, commits); err != nil {
		return 0, err
	}
	return cost, t.checkAndUnpack(ctx, runner, fresh)
}

func (t Repo) checkAndUnpack(ctx context.Context, quarantined gitcmd.Runner, ids []string) error {
	pack, err := os.Create(filepath.Join(t.quarantine, "admitted.pack"))
	if err != nil {
		return err
	}
	index := filepath.Join(t.quarantine, "admitted.idx")
	defer func() { _, _, _ = pack.Close(), os.Remove(pack.Name()), os.Remove(index) }()
	if err := quarantined.WithStdin(ids, "\n").Write(ctx, pack, "pack-objects", "--quiet", "--local", "--window=0", "--stdout"); err != nil {
		return err
	}
	runner := withMemoryLimit(t.git).WithConfig("pack.writeReverseIndex=false")
	if err := runner.Run(ctx, "index-pack", "--strict", "-o", index, pack.Name()); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	runner = runner.WithInput(pack)
	return runner.Run(ctx, "unpack-objects", "-q")
}
