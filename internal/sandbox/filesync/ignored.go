package filesync

import (
	"maps"
	"slices"

	"github.com/andon/andon/internal/lib/copylist"
)

// fillIgnored sends a new sandbox the ignored files that the config names, and those that were kept from the
// previous sandbox.
func (s *syncer) fillIgnored(ours *folder, ignored []string) (err error) {
	p := &folderPair{name: "ignored", ignored: true, area: areaWork, ours: ours, base: s.Ignored, quota: s.workQuota(), onWorker: table{}, inSandbox: table{}}
	if s.cloned {
		p.onWorker, _, err = ours.chooseIgnored(ignored)
		if err != nil {
			return err
		}
	}
	for _, name := range ours.glob(s.Copy) {
		files, err := ours.tree(name, maxEntries)
		if err != nil && !isMissing(err) {
			return err
		}
		ours.lookUp(files.names(), p.onWorker)
	}
	maps.DeleteFunc(p.onWorker, func(name string, _ entry) bool { return s.Work[name] != absent })
	if _, err := s.lookUpUnlisted(p, false); err != nil {
		return err
	}
	if err := s.exchange(p); err != nil {
		return err
	}
	return s.setFilled(areaWork, &s.Filled)
}

func (f *folder) glob(patterns []string) (names []string) {
	for _, pattern := range patterns {
		names = append(names, copylist.Match(f.root.FS(), pattern)...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !isSafe(name) })
}

// keepIgnored copies out the ignored files that are small enough to keep.
func (s *syncer) keepIgnored(ours *folder) error {
	kept, left, err := s.guest.chooseIgnored(s.scope())
	if err != nil {
		return err
	}
	maps.DeleteFunc(kept, func(name string, _ entry) bool { return s.Work[name] != absent })
	maps.DeleteFunc(s.Ignored, func(name string, _ entry) bool { return isBelow(name, left) })
	p := &folderPair{name: "ignored", ignored: true, area: areaWork, ours: ours, base: s.Ignored, quota: s.workQuota(), onWorker: table{}, inSandbox: kept}
	if _, err := s.lookUpUnlisted(p, true); err != nil {
		return err
	}
	return s.exchange(p)
}
