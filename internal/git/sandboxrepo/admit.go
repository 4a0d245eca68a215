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

// MaxObjectSize is the largest object or pack that a sandbox may send. It also bounds git's memory.
const MaxObjectSize = 512 << 20

const (
	maxTreeSize    = 16 << 20 // the largest tree, commit or tag
	objectOverhead = 4096     // the disk space that a loose object takes beyond its size
)

// ErrNoRoom means that the objects would take more disk space than was allowed.
var ErrNoRoom = errors.New("no room for the objects")

// quarantined returns a Runner that writes objects to the quarantine, the object store for what has not been checked
// yet. It creates that store if necessary.
func (r Repo) quarantined() (gitcmd.Runner, error) {
	runner := r.git.WithEnv("GIT_OBJECT_DIRECTORY=" + r.quarantine).WithConfig("core.fsync=none")
	return runner, cmp.Or(os.MkdirAll(filepath.Join(r.quarantine, "pack"), 0o700),
		fsutil.WriteBelow(r.quarantine, "info/alternates", []byte(filepath.Join(r.commonDir, "objects")+"\n")))
}

// withMemoryLimit makes git fail on an allocation that is larger than any allowed object, so that hostile objects
// can't use up all memory.
func withMemoryLimit(runner gitcmd.Runner) gitcmd.Runner {
	return runner.WithEnv("GIT_ALLOC_LIMIT=" + strconv.Itoa(MaxObjectSize+1<<20)).WithConfig("pack.threads=1")
}

func (r Repo) loosePath(id string) string { return filepath.Join(r.quarantine, id[:2], id[2:]) }

// HasLoose reports whether QuarantineLoose has accepted an object.
func (r Repo) HasLoose(id string) bool { return fsutil.Exists(r.loosePath(id)) }

// QuarantineLoose moves a file into the quarantine, after checking that it is the loose object with that id.
func (r Repo) QuarantineLoose(id string, file *os.File) error {
	inflated, err := zlib.NewReader(bufio.NewReader(file))
	if err != nil {
		return fmt.Errorf("object %s is corrupt", id)
	}
	sum := sha256.New()
	if r.IDLength() == 2*sha1.Size {
		sum = sha1.New()
	}
	if _, err := io.Copy(sum, io.LimitReader(inflated, MaxObjectSize)); err != nil || hex.EncodeToString(sum.Sum(nil)) != id {
		return fmt.Errorf("object %s is corrupt or too large", id)
	}
	if err := os.MkdirAll(filepath.Dir(r.loosePath(id)), 0o700); err != nil {
		return err
	}
	return os.Rename(file.Name(), r.loosePath(id))
}

// QuarantinePack copies a pack into the quarantine, and has the host's git build its index. It returns the disk
// space to charge for its objects, or ErrNoRoom if that is more than room.
func (r Repo) QuarantinePack(ctx context.Context, file *os.File, room int64) (cost int64, err error) {
	var header [12]byte // "PACK", the version, and the number of objects
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return 0, errors.New("a pack is corrupt")
	}
	cost = int64(binary.BigEndian.Uint32(header[8:])) * objectOverhead
	if cost > room {
		return 0, ErrNoRoom
	}
	runner, err := r.quarantined()
	if err != nil {
		return 0, err
	}
	err = withMemoryLimit(runner).WithInput(file).Run(ctx, "index-pack", "--stdin")
	packFiles, _ := os.ReadDir(filepath.Join(r.quarantine, "pack"))
	for _, packFile := range packFiles {
		if strings.HasPrefix(packFile.Name(), "tmp_") {
			_ = os.Remove(filepath.Join(r.quarantine, "pack", packFile.Name())) // It is deleted with the quarantine at the latest.
		}
	}
	return cost, err
}

// Admit copies objects, and everything that they refer to, from the quarantine into the repository. It copies all of
// them if they are complete, valid and within the limits, and otherwise none. wanted has the type that each object
// must have, where "tag" also allows a commit. It returns the disk space that they take, or ErrNoRoom if that is
// more than room.
func (r Repo) Admit(ctx context.Context, wanted map[string]string, room int64) (cost int64, err error) {
	runner, err := r.quarantined()
	if err != nil || len(wanted) == 0 {
		return 0, err
	}
	runner = withMemoryLimit(runner)
	ids := slices.Sorted(maps.Keys(wanted))
	newObjects, err := runner.WithStdin(ids, "\n").Lines(ctx, "rev-list", "--objects", "--no-object-names", "--stdin", "--not", "--branches", "--remotes")
	if err != nil {
		return 0, err
	}
	described, err := runner.WithStdin(slices.Concat(newObjects, ids), "\n").Lines(ctx, "cat-file", "--batch-check", "--buffer")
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
		case i >= len(newObjects):
			continue
		case size > MaxObjectSize, kind != "blob" && size > maxTreeSize:
			return 0, fmt.Errorf("object %s is too large", id)
		case kind == "commit":
			commits = append(commits, id)
		}
		cost += size + objectOverhead
	}
	if len(newObjects) == 0 {
		return 0, nil
	}
	if cost > room {
		return 0, ErrNoRoom
	}
	if err := r.checkTreeSizes(ctx, runner, commits); err != nil {
		return 0, err
	}
	return cost, r.checkAndUnpack(ctx, runner, newObjects)
}

// checkAndUnpack packs the objects, has git check the pack strictly, and unpacks it into the repository.
func (r Repo) checkAndUnpack(ctx context.Context, quarantined gitcmd.Runner, ids []string) error {
	pack, err := os.Create(filepath.Join(r.quarantine, "admitted.pack"))
	if err != nil {
		return err
	}
	index := filepath.Join(r.quarantine, "admitted.idx")
	defer os.Remove(index)
	defer os.Remove(pack.Name())
	defer pack.Close()
	if err := quarantined.WithStdin(ids, "\n").Write(ctx, pack, "pack-objects", "--quiet", "--local", "--window=0", "--stdout"); err != nil {
		return err
	}
	runner := withMemoryLimit(r.git).WithConfig("pack.writeReverseIndex=false")
	if err := runner.Run(ctx, "index-pack", "--strict", "-o", index, pack.Name()); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return runner.WithInput(pack).Run(ctx, "unpack-objects", "-q")
}
