package filesync

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"
)

// pairing is a folder of the worker's and its copy inside.
type pairing struct {
	name              string // in the state folder
	area              area
	ours              *folder
	base, here, there table
	allowance         allowance

	boot     *string  // in the ledger; the ignored files have none
	ignored  bool     // it is of the ignored files
	unlisted []string // in order: names that are ignored here, if they exist
}

func (s *syncer) syncWork() error {
	staging := filepath.Join(s.Dir, ownPrefix)
	if s.cloned {
		staging = filepath.Join(filepath.Dir(s.Dir), "."+filepath.Base(s.Dir)+ownPrefix) // where no diff sees it
	}
	ours, err := s.open(s.Dir, staging, s.WorkMemos)
	if err != nil {
		return err
	}
	defer ours.close()

	p := &pairing{name: "work", area: areaWork, ours: ours, base: s.Work, boot: &s.Boot, allowance: s.workAllowance()}
	ignored, marked, err := s.survey(p, s.scope(), s.Wanted)
	if err != nil {
		return err
	}
	s.remember(&s.WorkMemos, ours)
	for name, e := range s.Ignored {
		if p.here[name] != absent || p.there[name] != absent {
			delete(s.Ignored, name)
			if marked && s.Work[name] == absent {
				s.Work[name] = e
			}
		}
	}
	if err := s.exchange(p); err != nil {
		return err
	}
	clear(s.Wanted)
	if !marked || !s.Filled {
		return s.fillIgnored(ours, ignored)
	}
	if s.depth == Last && s.cloned && !s.Trial {
		return s.keepIgnored(ours)
	}
	return nil
}

// homeCaches are left in the sandbox: they are large, and their tools fetch them again.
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
	if s.Home == "" || s.depth == Work && s.HomeFilled {
		return nil
	}
	if _, err := os.Lstat(s.Home); err != nil {
		clear(s.Homely) // so that a folder which is gone does not pass for its files' deletion
	}
	if err := os.MkdirAll(s.Home, 0o700); err != nil {
		return err
	}
	ours, err := s.open(s.Home, filepath.Join(s.Home, ownPrefix), s.HomeMemos)
	if err != nil {
		return err
	}
	defer ours.close()

	p := &pairing{name: "home", area: areaHome, ours: ours, base: s.Homely, boot: &s.HomeBoot, allowance: s.homeAllowance()}
	_, marked, err := s.survey(p, scope{Exclude: homeCaches, NoCaches: true}, nil)
	if err != nil {
		return err
	}
	s.remember(&s.HomeMemos, ours)
	if err := s.exchange(p); err != nil || marked && s.HomeFilled {
		return err
	}
	return s.mark(areaHome, &s.HomeFilled)
}

func (s *syncer) open(dir, staging string, known memos) (*folder, error) {
	if err := os.Remove(staging); err != nil && !isMissing(err) {
		return nil, err
	}
	return openFolder(s.ctx, dir, staging, known)
}

func (s *syncer) remember(known *memos, f *folder) {
	if !maps.Equal(*known, f.learned) {
		*known, s.dirty = f.learned, true
	}
}

// mark saves first: a marked folder's gaps count as deletions of what the ledger has.
func (s *syncer) mark(a area, filled *bool) error {
	*filled = true
	if err := s.save(); err != nil {
		return err
	}
	return s.guest.mark(a)
}

// survey lists both sides. A file that has been copied stays in step even if it is ignored later.
func (s *syncer) survey(p *pairing, within scope, wanted table) (ignored []string, marked bool, err error) {
	p.here, ignored, err = p.ours.scan(within)
	if err != nil {
		return nil, false, err
	}
	p.unlisted = p.here.lacking(p.base, wanted)
	p.ours.look(p.unlisted, p.here)
	p.there, marked, err = s.guest.scan(p.area, within, p.unlisted, p.base)
	if err != nil {
		return nil, false, err
	}
	marked, err = s.complete(p, marked)
	return ignored, marked, err
}

// complete asks each side by name for what it did not list, so that only a file
// which is truly gone, from a folder that we filled, counts as deleted.
func (s *syncer) complete(p *pairing, marked bool) (bool, error) {
	if unlisted := p.there.lacking(p.base, p.here); len(unlisted) > 0 {
		still, err := s.guest.look(p.area, unlisted, p.there)
		if err != nil {
			return false, err
		}
		marked = marked && still
	}
	maps.DeleteFunc(p.there, func(name string, e entry) bool {
		if e.kind() == kindStuck {
			s.leaveFile(p, name, "it is unreadable, its path is too long, or it is over "+humanize.IBytes(defaultRoom))
		}
		// Programs of ours read and write in the home, and would follow a link.
		return !isSafe(name) || !isPlain(e) || e.Mode == kindLink && p.area == areaHome
	})
	unlisted := p.here.lacking(p.base, p.there)
	p.ours.look(unlisted, p.here)
	p.unlisted = append(p.unlisted, unlisted...)
	slices.Sort(p.unlisted)
	if !marked {
		p.overlookEmpty(p.there, p.here)
	} else if p.boot != nil && *p.boot != thisBoot() { // What came out just before a power cut never reached our disk.
		p.overlookEmpty(p.here, p.there)
		*p.boot, s.dirty = thisBoot(), true
	}
	return marked, nil
}

// overlookEmpty has the files that a crash may have left empty on one side count as unchanged, so that the other's replace them.
func (p *pairing) overlookEmpty(crashed, other table) {
	for name := range other {
		if crashed[name].Size == 0 {
			p.base.set(name, crashed[name])
		}
	}
}

// isPlain reports whether a version is one that stat could have given.
func isPlain(e entry) bool {
	return e.Mode == plainMode(e.Mode) || e.Mode == kindLink || e == entry{Mode: kindFolder} || e.Mode == kindStuck
}

func (s *syncer) exchange(p *pairing) error {
	in, out, err := s.agree(p.name, p.base, p.here, p.there)
	if err != nil {
		return err
	}
	if !s.Trial {
		err = s.bringOut(p, inOrder(out, p.here))
	}
	if err != nil || len(in) == 0 {
		return err
	}
	made, err := s.guest.put(p.area, p.ours, inOrder(in, p.there))
	for name := range in {
		if e, ok := made[name]; ok {
			p.base.set(name, e)
		} else {
			s.unsettled = true
		}
	}
	return s.unlessLast(err)
}
