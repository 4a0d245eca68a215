// Package forecast predicts merge conflicts among the worktrees of one repository, and between each worktree and its
// base. It runs in the worker, and writes nothing to the repository.
//
// A predicted conflict is called a clash, after api.Clash. Start with [Forecast.Clashes]. It compares the paths that
// two sides changed, runs an in-memory merge only if they overlap, and caches each result.
package forecast

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// maxClashPaths is the most paths that one clash lists.
const maxClashPaths = 200

// Forecast tracks the worktrees of one repository. All of its state is a cache. It is not safe for concurrent use.
type Forecast struct {
	commonDir, scratch string
	members            map[string]*member

	baseChanges memo[gitcmd.Range, footprint]    // what a base has changed since the start of some work
	merges      memo[[2]gitcmd.Range, *conflict] // nil if the two sides merge cleanly
}

// member is a worktree that the forecast tracks, with a summary of its work at the last read.
type member struct {
	git.Worktree
	work   workSummary // zero if the worktree can't be read
	readAt time.Time
}

// New returns a Forecast that tracks no worktree yet. scratch is a folder for temporary files, which the Forecast
// creates and deletes as needed.
func New(commonDir, scratch string) *Forecast {
	return &Forecast{commonDir: commonDir, scratch: scratch, members: map[string]*member{}}
}

// Refresh reads a worktree's work from its files, and tracks the worktree from now on. A worktree that can't be read
// has no clashes. The error is ignored here, because a request for the worktree's diff reports it.
func (f *Forecast) Refresh(ctx context.Context, w git.Worktree) {
	work, _ := readSummary(ctx, w)
	f.members[w.ID] = &member{Worktree: w, work: work, readAt: time.Now()}
}

// RefreshFromCache is like Refresh, for a worktree whose status, diff or totals were just read. It runs git only if
// the cached diff is older than the files.
func (f *Forecast) RefreshFromCache(ctx context.Context, w git.Worktree) {
	var known workSummary
	if m := f.members[w.ID]; m != nil {
		known = m.work
	}
	if work, ok := cachedSummary(ctx, w, known); ok {
		f.members[w.ID] = &member{Worktree: w, work: work, readAt: time.Now()}
	} else {
		f.Refresh(ctx, w)
	}
}

// RefreshOldest refreshes the worktree that was read longest ago, unless that read was at or after the given time.
func (f *Forecast) RefreshOldest(ctx context.Context, since time.Time) {
	if len(f.members) == 0 {
		return
	}
	oldest := slices.MinFunc(f.inOrder(), func(a, b *member) int { return a.readAt.Compare(b.readAt) })
	if oldest.readAt.Before(since) {
		f.Refresh(ctx, oldest.Worktree)
	}
}

// Forget stops tracking a worktree.
func (f *Forecast) Forget(id string) { delete(f.members, id) }

func (f *Forecast) inOrder() []*member {
	return slices.SortedFunc(maps.Values(f.members), func(a, b *member) int { return cmp.Compare(a.ID, b.ID) })
}

// Clashes returns the clashes of each worktree, by session id: first with the base, and then with the others in
// order of id. If git fails on a merge, it returns the error together with the other results.
func (f *Forecast) Clashes(ctx context.Context) (map[string][]api.Clash, error) {
	r := f.runRound(ctx, firstAttempt)
	if len(r.failed) > 0 && ctx.Err() == nil {
		// A private object store may have been emptied, or `git gc` may have deleted an object that it refers to.
		for m := range r.failed {
			diff.ResetCache(ctx, m.Worktree)
			f.Refresh(ctx, m.Worktree)
		}
		r = f.runRound(ctx, lastAttempt)
	}
	f.baseChanges.sweep()
	f.merges.sweep()
	return r.clashes, r.err
}

// attempt says whether a round is the first or the second in a call of Clashes. A failure in the second round is
// cached, so that later calls do not keep repeating it.
type attempt int

const (
	firstAttempt attempt = iota
	lastAttempt
)

// round is one pass over the members.
type round struct {
	*Forecast
	merger  *memoryMerger
	attempt attempt
	tips    map[string][]string    // by the base's ref
	clashes map[string][]api.Clash // by session id
	failed  map[*member]bool       // the members for which a git command failed
	err     error                  // the first failure
}

func (f *Forecast) runRound(ctx context.Context, attempt attempt) *round {
	r := &round{
		Forecast: f,
		merger:   newMemoryMerger(f.commonDir, f.scratch),
		attempt:  attempt,
		tips:     map[string][]string{},
		clashes:  map[string][]api.Clash{},
		failed:   map[*member]bool{},
	}
	defer os.RemoveAll(f.scratch)

	var earlier []*member
	footprints := map[*member]footprint{}
	for _, m := range f.inOrder() {
		r.clashes[m.ID] = []api.Clash{}
		if len(m.work.footprint.paths) == 0 {
			continue
		}
		footprints[m] = r.compareWithBase(ctx, m)
		for _, other := range earlier {
			sameRace := m.Race != "" && m.Race == other.Race // Only one session of a race will land.
			if !sameRace && footprints[m].overlaps(footprints[other]) {
				r.compareWithEachOther(ctx, other, m)
			}
		}
		earlier = append(earlier, m)
	}
	return r
}

// compareWithBase records the member's clash with its base, if any. It returns the work's footprint, widened by the new
// names of the files that the base has renamed.
func (r *round) compareWithBase(ctx context.Context, m *member) footprint {
	widened := m.work.footprint
	var found *conflict
	for _, tip := range r.tipsOf(ctx, m) {
		if tip == m.work.From {
			continue
		}
		baseChanges := r.baseChanges.get(gitcmd.Range{From: m.work.From, To: tip}, func() (footprint, bool) {
			baseChanges, err := r.merger.baseChanges(ctx, m.work, tip)
			return baseChanges, r.recordResult(err, m)
		})
		if !m.work.footprint.overlaps(baseChanges) {
			continue
		}
		widened = widened.withRenames(baseChanges)
		found = found.union(r.merges.get([2]gitcmd.Range{m.work.Range, {To: tip}}, func() (*conflict, bool) {
			found, err := r.merger.conflictWithBase(ctx, m.work, tip)
			return found, r.recordResult(err, m)
		}))
	}
	r.addClash(m, "", found)
	return widened
}

func (r *round) compareWithEachOther(ctx context.Context, a, b *member) {
	found := r.merges.get([2]gitcmd.Range{a.work.Range, b.work.Range}, func() (*conflict, bool) {
		found, err := r.merger.conflictBetween(ctx, a.work, b.work)
		return found, r.recordResult(err, a, b)
	})
	r.addClash(a, b.ID, found)
	r.addClash(b, a.ID, found)
}

// tipsOf returns the tip of the branch that the work would land on, and of the branch that it started from if that
// is different.
func (r *round) tipsOf(ctx context.Context, m *member) []string {
	if m.Base == "" {
		return nil
	}
	tips, known := r.tips[m.BaseRef]
	if known {
		return tips
	}
	for _, ref := range slices.Compact([]string{"refs/heads/" + m.Base, m.BaseRef}) {
		tip, err := gitcmd.InRepo(r.commonDir).Resolve(ctx, ref+"^{commit}")
		r.recordResult(err, m)
		tips = append(tips, tip)
	}
	r.tips[m.BaseRef] = slices.Compact(strutil.NonEmpty(tips))
	return r.tips[m.BaseRef]
}

// recordResult records err if it is not nil, and reports whether the result should be cached.
func (r *round) recordResult(err error, members ...*member) bool {
	if err == nil {
		return true
	}
	r.err = cmp.Or(r.err, err)
	for _, m := range members {
		r.failed[m] = true
	}
	return r.attempt == lastAttempt && !errors.Is(err, errStoreGone) && !errors.Is(err, context.Canceled)
}

func (r *round) addClash(m *member, other string, found *conflict) {
	if found != nil {
		r.clashes[m.ID] = append(r.clashes[m.ID], api.Clash{SessionID: other, Paths: found.paths})
	}
}

// conflict lists the paths of a merge that has conflicts. The list may be empty, because a conflict between folders
// names no file.
type conflict struct{ paths []string }

func newConflict(paths []string) *conflict {
	paths = strutil.SortedUnique(paths)
	return &conflict{append([]string{}, paths[:min(len(paths), maxClashPaths)]...)}
}

// union combines two conflicts, either of which may be nil.
func (c *conflict) union(other *conflict) *conflict {
	if c == nil || other == nil {
		return cmp.Or(c, other)
	}
	return newConflict(slices.Concat(c.paths, other.paths))
}
