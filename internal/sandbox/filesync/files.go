package filesync

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"
)

// folderPair is a folder on the worker and its copy in the sandbox.
type folderPair struct {
	name                string // names the pair's intent file
	area                area
	ours                *folder
	base                table // the versions on which both sides last agreed
	onWorker, inSandbox table // the current versions on the worker and in the sandbox
	quota               quota

	boot     *string  // points to the pair's boot id in the ledger; nil for the ignored files
	ignored  bool     // the pair holds the ignored files
	unlisted []string // sorted names that the worker's scan did not list, so they are ignored if they exist
}

func (s *syncer) syncWork() error {
	staging := filepath.Join(s.Dir, ownPrefix)
	if s.cloned {
		staging = filepath.Join(filepath.Dir(s.Dir), "."+filepath.Base(s.Dir)+ownPrefix) // Outside the worktree, so that no diff shows it.
	}
	ours, err := s.open(s.Dir, staging, s.WorkMemos)
	if err != nil {
		return err
	}
	defer ours.close()

	p := &folderPair{name: "work", area: areaWork, ours: ours, base: s.Work, boot: &s.Boot, quota: s.workQuota()}
	ignored, filled, err := s.scanBothSides(p, s.scope(), s.Wanted)
	if err != nil {
		return err
	}
	s.saveSums(&s.WorkMemos, ours)
	for name, e := range s.Ignored {
		if p.onWorker[name] != absent || p.inSandbox[name] != absent {
			delete(s.Ignored, name)
			if filled && s.Work[name] == absent {
				s.Work[name] = e
			}
		}
	}
	if err := s.exchange(p); err != nil {
		return err
	}
	clear(s.Wanted)
	if !filled || !s.Filled {
		return s.fillIgnored(ours, ignored)
	}
	if s.depth == DepthLast && s.cloned && !s.Trial {
		return s.keepIgnored(ours)
	}
	return nil
}

// homeCaches are not copied out of the sandbox, because they are large and their tools download them again.
const homeCaches = `.cache/
.npm/
.bun/install/
.yarn/berry/
.pnpm-store/
node_modules/
**/.local/share/pnpm/
**/.cargo/registry/
**/.cargo/git/
.rustup/
**/go/pkg/
.gradle/
**/.m2/repository/
**/.nuget/packages/
`

func (s *syncer) syncHome() error {
	if s.Home == "" || s.depth == DepthWork && s.HomeFilled {
		return nil
	}
	if _, err := os.Lstat(s.Home); err != nil {
		clear(s.Homely) // A missing folder must not count as the deletion of its files.
	}
	if err := os.MkdirAll(s.Home, 0o700); err != nil {
		return err
	}
	ours, err := s.open(s.Home, filepath.Join(s.Home, ownPrefix), s.HomeMemos)
	if err != nil {
		return err
	}
	defer ours.close()

	p := &folderPair{name: "home", area: areaHome, ours: ours, base: s.Homely, boot: &s.HomeBoot, quota: s.homeQuota()}
	_, filled, err := s.scanBothSides(p, scope{Exclude: homeCaches, NoCaches: true}, nil)
	if err != nil {
		return err
	}
	s.saveSums(&s.HomeMemos, ours)
	if err := s.exchange(p); err != nil || filled && s.HomeFilled {
		return err
	}
	return s.setFilled(areaHome, &s.HomeFilled)
}

func (s *syncer) open(dir, staging string, known sumCache) (*folder, error) {
	if err := os.Remove(staging); err != nil && !isMissing(err) {
		return nil, err
	}
	return openFolder(s.ctx, dir, staging, known)
}

func (s *syncer) saveSums(known *sumCache, f *folder) {
	if !maps.Equal(*known, f.nextSums) {
		*known = f.nextSums
		s.dirty = true
	}
}

// setFilled records that an area of the sandbox is filled. It saves the ledger first, because from then on,
// a file counts as deleted if the ledger lists it and the area does not have it.
func (s *syncer) setFilled(a area, filled *bool) error {
	*filled = true
	if err := s.save(); err != nil {
		return err
	}
	return s.guest.setFilled(a)
}

// scanBothSides lists the files on both sides. A file that has been copied once stays in sync, even if it is
// ignored later.
func (s *syncer) scanBothSides(p *folderPair, within scope, wanted table) (ignored []string, filled bool, err error) {
	p.onWorker, ignored, err = p.ours.scan(within)
	if err != nil {
		return nil, false, err
	}
	p.unlisted = p.onWorker.lacking(p.base, wanted)
	p.ours.lookUp(p.unlisted, p.onWorker)
	p.inSandbox, filled, err = s.guest.scan(p.area, within, p.unlisted, p.base)
	if err != nil {
		return nil, false, err
	}
	filled, err = s.lookUpUnlisted(p, filled)
	return ignored, filled, err
}

// lookUpUnlisted asks each side, by name, for the files that are known but were missing from that side's list. A
// file then counts as deleted only if it is really gone from a folder that is filled.
func (s *syncer) lookUpUnlisted(p *folderPair, filled bool) (bool, error) {
	if unlisted := p.inSandbox.lacking(p.base, p.onWorker); len(unlisted) > 0 {
		still, err := s.guest.lookUp(p.area, unlisted, p.inSandbox)
		if err != nil {
			return false, err
		}
		filled = filled && still
	}
	maps.DeleteFunc(p.inSandbox, func(name string, e entry) bool {
		if e.kind() == kindUnreadable {
			s.recordFileNotCopied(p, name, "it is unreadable, its path is too long, or it is over "+humanize.IBytes(defaultQuota))
		}
		// Links are not copied out of the home, because Andon's own programs use that folder and would follow them.
		return !isSafe(name) || !isPlain(e) || e.Mode == kindLink && p.area == areaHome
	})
	unlisted := p.onWorker.lacking(p.base, p.inSandbox)
	p.ours.lookUp(unlisted, p.onWorker)
	p.unlisted = append(p.unlisted, unlisted...)
	slices.Sort(p.unlisted)
	if !filled {
		p.ignoreEmptied(p.inSandbox, p.onWorker)
	} else if p.boot != nil && *p.boot != thisBoot() {
		// The worker has rebooted. What was copied out just before a power cut may never have reached its disk.
		p.ignoreEmptied(p.onWorker, p.inSandbox)
		*p.boot = thisBoot()
		s.dirty = true
	}
	return filled, nil
}

// ignoreEmptied treats the files that a crash may have emptied or lost on one side as unchanged, so that the other
// side's versions replace them.
func (p *folderPair) ignoreEmptied(crashed, other table) {
	for name := range other {
		if crashed[name].Size == 0 {
			p.base.set(name, crashed[name])
		}
	}
}

// isPlain reports whether a version is one that stat could have returned.
func isPlain(e entry) bool {
	return e.Mode == plainMode(e.Mode) || e.Mode == kindLink || e == entry{Mode: kindFolder} || e.Mode == kindUnreadable
}

// exchange copies each side's changes to the other.
func (s *syncer) exchange(p *folderPair) error {
	in, out, err := s.planChanges(p.name, p.base, p.onWorker, p.inSandbox)
	if err != nil {
		return err
	}
	if !s.Trial {
		err = s.copyOut(p, orderedChanges(out, p.onWorker))
	}
	if err != nil || len(in) == 0 {
		return err
	}
	made, err := s.guest.put(p.area, p.ours, orderedChanges(in, p.inSandbox))
	for name := range in {
		if e, ok := made[name]; ok {
			p.base.set(name, e)
		} else {
			s.needsAnotherRound = true
		}
	}
	return s.ignoreIfLastSync(err)
}
