package sandboxrepo

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// If a repository's packs are larger than wholeHistoryLimit bytes, the clone gets only the recentCommits newest
// commits.
const (
	wholeHistoryLimit = 32 << 20
	recentCommits     = 100
)

// Seed has the values that a new clone in a sandbox is set up with. The clone gets no other setting of the user.
type Seed struct {
	Name, Email string
	Exclude     string   // the ignore rules that are not in the worktree
	Shallow     []string // the commits at which the clone's history stops
}

// Seed returns the Seed for a clone that will have the given tips.
func (r Repo) Seed(ctx context.Context, tips []string) (seed Seed, err error) {
	config, err := r.git.Settings(ctx, `^(user\.(name|email)|remote\..*\.promisor)$`)
	if err != nil {
		return seed, err
	}
	const unlimited = -1
	depth := unlimited
	if r.packedSize() > wholeHistoryLimit {
		depth = recentCommits
	}
	for key := range config {
		if strings.HasSuffix(key, ".promisor") {
			depth = 0 // A partial clone would have to download its old files.
		}
	}
	seed.Name = cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), config["user.name"], "Andon")
	seed.Email = cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), config["user.email"], "andon@localhost")

	seed.Exclude, err = r.ExcludeRules(ctx)
	if err != nil {
		return seed, err
	}

	seed.Shallow = strings.Fields(fsutil.ReadLine(filepath.Join(r.commonDir, "shallow")))
	if depth == unlimited {
		return seed, nil
	}
	boundary, err := r.boundary(ctx, tips, depth)
	seed.Shallow = append(seed.Shallow, boundary...)
	return seed, err
}

func (r Repo) packedSize() (size int64) {
	packs, _ := os.ReadDir(filepath.Join(r.commonDir, "objects/pack"))
	for _, pack := range packs {
		if info, err := pack.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}

// boundary returns the commits at which a shallow history stops. It keeps depth commits before the merge base of the
// tips, so that the tips can still be merged.
func (r Repo) boundary(ctx context.Context, tips []string, depth int) (shallow []string, err error) {
	mergeBase, err := r.git.Text(ctx, append([]string{"merge-base", "--octopus"}, tips...)...)
	if gitcmd.ExitedWith(err, 1) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	since, err := r.git.Lines(ctx, slices.Concat([]string{"rev-list", "--parents", "^" + mergeBase}, tips, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	before, err := r.git.Lines(ctx, "rev-list", "--parents", "--max-count="+strconv.Itoa(depth), mergeBase, "--")
	whole := map[string]bool{}
	shallow = []string{mergeBase}
	for _, line := range slices.Concat(since, before) {
		commits := strings.Fields(line)
		whole[commits[0]] = true
		shallow = append(shallow, commits[1:]...)
	}
	slices.Sort(shallow)
	return slices.DeleteFunc(slices.Compact(shallow), func(commit string) bool { return whole[commit] }), err
}

// Pack writes to dir, as a pack with its index, the wanted objects and everything that they refer to. It leaves out
// the history of the known commits, which the clone already has.
func (r Repo) Pack(ctx context.Context, dir string, wanted, known, shallow []string) error {
	runner, err := r.quarantined() // This keeps git's temporary files out of the repository.
	if err != nil {
		return err
	}
	var lines []string
	for _, commit := range shallow {
		lines = append(lines, "--shallow "+commit)
	}
	if len(known) > 0 {
		known, err = r.git.WithStdin(known, "\n").Lines(ctx, "rev-list", "--no-walk", "--ignore-missing", "--stdin")
		if err != nil {
			return err
		}
	}
	return runner.WithStdin(slices.Concat(lines, wanted, []string{"--not"}, known), "\n").
		Run(ctx, "pack-objects", "--quiet", "--revs", "--non-empty", "--delta-base-offset", "--compression=1", "--threads=1", filepath.Join(dir, "pack"))
}
