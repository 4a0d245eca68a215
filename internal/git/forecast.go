package git

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/andon/andon/api"
)

const maxClashPaths = 200

// Forecast tells which worktrees of one repository would not merge with each
// other, or with their base. All of it is a cache, for one goroutine.
type Forecast struct {
	commonDir, scratch string
	members            map[string]*member

	drifts   memo[comparison, footprint]   // what a base has changed since a start
	verdicts memo[[2]comparison, *verdict] // nil if the two merge
}

// member is a worktree, and its work when it was last seen.
type member struct {
	Worktree
	work sighting // zero if the worktree can't be read
	seen time.Time
}

// NewForecast follows no worktree yet. It makes and deletes scratch as it needs.
func NewForecast(commonDir, scratch string) *Forecast {
	return &Forecast{commonDir: commonDir, scratch: scratch, members: map[string]*member{}}
}

// Look reads a worktree's work from its files. One that can't be read clashes
// with nothing; whoever asks for its diff is told why.
func (f *Forecast) Look(ctx context.Context, w Worktree) {
	work, _ := w.sight(ctx)
	f.members[w.ID] = &member{w, work, time.Now()}
}

// Recall is Look for a worktree whose status, diff or changes were just read.
// It runs git only if that left the tree behind the files.
func (f *Forecast) Recall(ctx context.Context, w Worktree) {
	var known sighting
	if m := f.members[w.ID]; m != nil {
		known = m.work
	}
	if work, ok := w.lastSighting(ctx, known); ok {
		f.members[w.ID] = &member{w, work, time.Now()}
	} else {
		f.Look(ctx, w)
	}
}

// LookAtStalest looks at the worktree that was seen longest ago, if that was before since.
func (f *Forecast) LookAtStalest(ctx context.Context, since time.Time) {
	if len(f.members) == 0 {
		return
	}
	stalest := slices.MinFunc(f.inOrder(), func(a, b *member) int { return a.seen.Compare(b.seen) })
	if stalest.seen.Before(since) {
		f.Look(ctx, stalest.Worktree)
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
	r := f.play(ctx, false)
	if len(r.doubted) > 0 && ctx.Err() == nil {
		// A private store may have been emptied, or the user's gc taken an object that we borrowed.
		for m := range r.doubted {
			m.dropWatcher(ctx)
			f.Look(ctx, m.Worktree)
		}
		r = f.play(ctx, true)
	}
	f.drifts.sweep()
	f.verdicts.sweep()
	return r.clashes, r.err
}

// round is one pass over the members.
type round struct {
	*Forecast
	merger  *trialMerger
	last    bool                // what fails now is remembered, so that it is not tried again at every nudge
	tips    map[string][]string // by base
	clashes map[string][]api.Clash
	doubted map[*member]bool
	err     error
}

func (f *Forecast) play(ctx context.Context, last bool) *round {
	r := &round{Forecast: f, last: last, tips: map[string][]string{}, clashes: map[string][]api.Clash{}, doubted: map[*member]bool{}}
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
			if rivals := m.Race != "" && m.Race == other.Race; !rivals && reaches[m].meets(reaches[other]) {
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
	var found *verdict
	for _, tip := range r.tipsOf(ctx, m) {
		if tip == m.work.from {
			continue
		}
		drift := r.drifts.get(comparison{m.work.from, tip}, func() (footprint, bool) {
			drift, err := r.merger.drift(ctx, m.work, tip)
			return drift, r.settles(err, m)
		})
		if !m.work.footprint.meets(drift) {
			continue
		}
		reach = reach.following(drift)
		found = found.and(r.verdicts.get([2]comparison{m.work.comparison, {to: tip}}, func() (*verdict, bool) {
			found, err := r.merger.withBase(ctx, m.work, tip)
			return found, r.settles(err, m)
		}))
	}
	r.add(m, "", found)
	return reach
}

func (r *round) againstEachOther(ctx context.Context, a, b *member) {
	found := r.verdicts.get([2]comparison{a.work.comparison, b.work.comparison}, func() (*verdict, bool) {
		found, err := r.merger.withEachOther(ctx, a.work, b.work)
		return found, r.settles(err, a, b)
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
		tip, err := inRepo(r.commonDir).resolve(ctx, ref+"^{commit}")
		r.settles(err, m)
		tips = append(tips, tip)
	}
	r.tips[m.BaseRef] = slices.Compact(present(tips))
	return r.tips[m.BaseRef]
}

// settles notes a failure, and reports whether the outcome is one to remember.
func (r *round) settles(err error, members ...*member) bool {
	if err == nil {
		return true
	}
	r.err = cmp.Or(r.err, err)
	for _, m := range members {
		r.doubted[m] = true
	}
	return r.last && !errors.Is(err, errStoreGone) && !errors.Is(err, context.Canceled)
}

func (r *round) add(m *member, other string, found *verdict) {
	if found != nil {
		r.clashes[m.ID] = append(r.clashes[m.ID], api.Clash{SessionID: other, Paths: found.paths})
	}
}

// verdict is a merge that has conflicts. Some of those, between folders, are in no file.
type verdict struct{ paths []string }

func newVerdict(paths []string) *verdict {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	return &verdict{append([]string{}, paths[:min(len(paths), maxClashPaths)]...)}
}

func (v *verdict) and(other *verdict) *verdict {
	if v == nil || other == nil {
		return cmp.Or(v, other)
	}
	return newVerdict(slices.Concat(v.paths, other.paths))
}

// memo remembers a result for as long as it is asked for between two sweeps.
type memo[K comparable, V any] struct{ asked, older map[K]V }

func (m *memo[K, V]) get(key K, compute func() (value V, keep bool)) V {
	value, known := m.asked[key]
	if !known {
		value, known = m.older[key]
	}
	if !known {
		value, known = compute()
	}
	if m.asked == nil {
		m.asked = map[K]V{}
	}
	if known {
		m.asked[key] = value
	}
	return value
}

func (m *memo[K, V]) sweep() { m.asked, m.older = nil, m.asked }
