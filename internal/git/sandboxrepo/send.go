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

// A repository with larger packs than this gives a clone only its recent commits.
const (
	wholeHistoryLimit = 32 << 20
	recentCommits     = 100
)

// Seed is all that a clone is told of the user's settings.
type Seed struct {
	Name, Email string
	Exclude     string   // the ignore rules that are not in the worktree
	Shallow     []string // the commits at which its history stops
}

// Seed is for a clone that will have the tips.
func (t Repo) Seed(ctx context.Context, tips []string) (seed Seed, err error) {
	config, err := t.git.Settings(ctx, `^(user\.(name|email)|remote\..*\.promisor)$`)
	if err != nil {
		return seed, err
	}
	depth := -1
	if t.packedSize() > wholeHistoryLimit {
		depth = recentCommits
	}
	for key := range config {
		if strings.HasSuffix(key, ".promisor") {
			depth = 0 // a partial clone would have to download its old files
		}
	}
	seed.Name = cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), config["user.name"], "Andon")
	seed.Email = cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), config["user.email"], "andon@localhost")

	seed.Exclude, err = t.ExcludeRules(ctx)
	if err != nil {
		return seed, err
	}

	seed.Shallow = strings.Fields(fsutil.ReadLine(filepath.Join(t.commonDir, "shallow")))
	if depth < 0 {
		return seed, nil
	}
	boundary, err := t.boundary(ctx, tips, depth)
	seed.Shallow = append(seed.Shallow, boundary...)
	return seed, err
}

func (t Repo) packedSize() (size int64) {
	packs, _ := os.ReadDir(filepath.Join(t.commonDir, "objects/pack"))
	for _, pack := range packs {
		if info, err := pack.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}

// boundary cuts history that many commits before the tips meet, so that they can still be merged.
func (t Repo) boundary(ctx context.Context, tips []string, depth int) (shallow []string, err error) {
	fork, err := t.git.Text(ctx, append([]string{"merge-base", "--octopus"}, tips...)...)
	if gitcmd.ExitedWith(err, 1) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	since, err := t.git.Lines(ctx, slices.Concat([]string{"rev-list", "--parents", "^" + fork}, tips, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	before, err := t.git.Lines(ctx, "rev-list", "--parents", "--max-count="+strconv.Itoa(depth), fork, "--")
	whole := map[string]bool{}
	shallow = []string{fork}
	for _, line := range slices.Concat(since, before) {
		commits := strings.Fields(line)
		whole[commits[0]], shallow = true, append(shallow, commits[1:]...)
	}
	slices.Sort(shallow)
	return slices.DeleteFunc(slices.Compact(shallow), func(commit string) bool { return whole[commit] }), err
}

// Pack writes to dir, as packs with their indexes, the wanted objects and all
// that they lead to, less what a clone has by the commits that it is known to have.
func (t Repo) Pack(ctx context.Context, dir string, wanted, known, shallow []string) error {
	runner, err := t.quarantined() // so that git's temporary files are not in the repository
	if err != nil {
		return err
	}
	var lines []string
	for _, commit := range shallow {
		lines = append(lines, "--shallow "+commit)
	}
	if len(known) > 0 {
		known, err = t.git.WithStdin(known, "\n").Lines(ctx, "rev-list", "--no-walk", "--ignore-missing", "--stdin")
		if err != nil {
			return err
		}
	}
	return runner.WithStdin(slices.Concat(lines, wanted, []string{"--not"}, known), "\n").
		Run(ctx, "pack-objects", "--quiet", "--revs", "--non-empty", "--delta-base-offset", "--compression=1", "--threads=1", filepath.Join(dir, "pack"))
}
