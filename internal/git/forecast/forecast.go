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

const maxClashPaths = 200

// Forecast tells which worktrees of one repository would not merge with each
// other, or with their base. All of it is a cache, for one goroutine.
type Forecast struct {
	commonDir, scratch string
	members            map[string]*member

	baseChanges memo[gitcmd.Range, footprint]    // what a base has changed since a start
	merges      memo[[2]gitcmd.Range, *conflict] // nil if the two merge
}

// member is a worktree, and its work when it was last seen.
type member struct {
	git.Worktree
	work   workSummary // zero if the worktree can't be read
	readAt time.Time
}

// New follows no worktree yet. It makes and deletes scratch as it needs.
func New(commonDir, scratch string) *Forecast {
	return &Forecast{commonDir: commonDir, scratch: scratch, members: map[string]*member{}}
}

// Refresh reads a worktree's work from its files. One that can't be read clashes
// with nothing; whoever asks for its diff is told why.
func (f *Forecast) Refresh(ctx context.Context, w git.Worktree) {
	work, _ := readSummary(ctx, w)
	f.members[w.ID] = &member{w, work, time.Now()}
}

// RefreshFromCache is Look for a worktree whose status, diff or changes were just read.
// It runs git only if that left the tree behind the files.
func (f *Forecast) RefreshFromCache(ctx context.Context, w git.Worktree) {
	var known workSummary
	if m := f.members[w.ID]; m != nil {
		known = m.work
	}
	if work, ok := cachedSummary(ctx, w, known); ok {
		f.members[w.ID] = &member{w, work, time.Now()}
	} else {
		f.Refresh(ctx, w)
	}
}

// RefreshOldest looks at the worktree that was seen longest ago, if that was before since.
func (f *Forecast) RefreshOldest(ctx context.Context, since time.Time) {
	if len(f.members) == 0 {
		return
	}
	stalest := slices.MinFunc(f.inOrder(), func(a, b *member) int { return a.readAt.Compare(b.readAt) })
	if stalest.readAt.Before(since) {
		f.Refresh(ctx, stalest.Worktree)
	}
}

// Forget stops following a worktree.
func (f *Forecast) Forget(id string) { delete(f.members, id) }

func (f *Forecast) inOrder() []*member {
	return slices.SortedFunc(maps.Values(f.members), func(a, b *member) int { return cmp.Compare(a.ID, b.ID) })
}

// Clashes gives each worktree's, by its id: the base first, then the others in
// order. A merge that git can't make is an error, and leaves the rest good.
func (f *Forecast) Clashes(ctx context.Context) (map[string][]api.Clash, error) {
	r := f.runRound(ctx, false)
	if len(r.failed) > 0 && ctx.Err() == nil {
		// A private store may have been emptied, or the user's gc taken an object that we borrowed.
		for m := range r.failed {
			diff.ResetCache(ctx, m.Worktree)
			f.Refresh(ctx, m.Worktree)
		}
		r = f.runRound(ctx, true)
	}
	f.baseChanges.sweep()
	f.merges.sweep()
	return r.clashes, r.err
}

// round is one pass over the members.
type round struct {
	*Forecast
	merger  *trialMerger
	last    bool                // what fails now is remembered, so that it is not tried again at every nudge
	tips    map[string][]string // by base
	clashes map[string][]api.Clash
	failed  map[*member]bool
	err     error
}

func (f *Forecast) runRound(ctx context.Context, last bool) *round {
	r := &round{Forecast: f, last: last, tips: map[string][]string{}, clashes: map[string][]api.Clash{}, failed: map[*member]bool{}}
	r.merger = newTrialMerger(f.commonDir, f.scratch)
	defer os.RemoveAll(f.scratch)

	var earlier []*member
	reaches := map[*member]footprint{}
	for _, m := range f.inOrder() {
		r.clashes[m.ID] = []api.Clash{}
		if len(m.work.footprint.paths) == 0 {
			continue
		}
		reaches[m] = r.againstBase(ctx, m)
		for _, other := range earlier {
			if rivals := m.Race != "" && m.Race == other.Race; !rivals && reaches[m].overlaps(reaches[other]) {
				r.againstEachOther(ctx, other, m)
			}
		}
		earlier = append(earlier, m)
	}
	return r
}

// againstBase also gives the work's footprint, with the names that the base has given its files since.
func (r *round) againstBase(ctx context.Context, m *member) footprint {
	reach := m.work.footprint
	var found *conflict
	for _, tip := range r.tipsOf(ctx, m) {
		if tip == m.work.From {
			continue
		}
		drift := r.baseChanges.get(gitcmd.Range{From: m.work.From, To: tip}, func() (footprint, bool) {
			drift, err := r.merger.baseChanges(ctx, m.work, tip)
			return drift, r.recordResult(err, m)
		})
		if !m.work.footprint.overlaps(drift) {
			continue
		}
		reach = reach.withRenames(drift)
		found = found.union(r.merges.get([2]gitcmd.Range{m.work.Range, {To: tip}}, func() (*conflict, bool) {
			found, err := r.merger.withBase(ctx, m.work, tip)
			return found, r.recordResult(err, m)
		}))
	}
	r.add(m, "", found)
	return reach
}

func (r *round) againstEachOther(ctx context.Context, a, b *member) {
	found := r.merges.get([2]gitcmd.Range{a.work.Range, b.work.Range}, func() (*conflict, bool) {
		found, err := r.merger.withEachOther(ctx, a.work, b.work)
		return found, r.recordResult(err, a, b)
	})
	r.add(a, b.ID, found)
	r.add(b, a.ID, found)
}

// tipsOf gives the branch that the work would land on, and the one that it started from if that is another.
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

// recordResult notes a failure, and reports whether the outcome is one to remember.
func (r *round) recordResult(err error, members ...*member) bool {
	if err == nil {
		return true
	}
	r.err = cmp.Or(r.err, err)
	for _, m := range members {
		r.failed[m] = true
	}
	return r.last && !errors.Is(err, errStoreGone) && !errors.Is(err, context.Canceled)
}

func (r *round) add(m *member, other string, found *conflict) {
	if found != nil {
		r.clashes[m.ID] = append(r.clashes[m.ID], api.Clash{SessionID: other, Paths: found.paths})
	}
}

// conflict is a merge that has conflicts. Some of those, between folders, are in no file.
type conflict struct{ paths []string }

func newConflict(paths []string) *conflict {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	return &conflict{append([]string{}, paths[:min(len(paths), maxClashPaths)]...)}
}

func (v *conflict) union(other *conflict) *conflict {
	if v == nil || other == nil {
		return cmp.Or(v, other)
	}
	return newConflict(slices.Concat(v.paths, other.paths))
}
