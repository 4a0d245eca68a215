package filesync

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dustin/go-humanize"
)

// quota is how much the files that are copied out may add to the worker's disk.
type quota struct {
	limit int64
	used  *int64
}

func (s *syncer) workQuota() quota { return quota{cmp.Or(s.QuotaBytes, defaultQuota), &s.Taken} }

// homeQuota returns the quota for the agent's home folder. It is separate from workQuota,
// so that what an agent installs can't use up the room for its work.
func (s *syncer) homeQuota() quota {
	return quota{s.workQuota().limit / 4, &s.HomeTaken}
}

func (a quota) room() int64 { return max(a.limit-*a.used, 0) }

func (a quota) fullMessage() string {
	return "a sandbox may add at most " + humanize.IBytes(uint64(a.limit)) + " to the worker's disk"
}

// cost estimates how much disk space a version takes.
func cost(e entry) int64 {
	if e == absent {
		return 0
	}
	return e.Size + 4096
}

func (c change) growth() int64 {
	if c.Contested || c.Was.kind() == kindFolder { // The old version may stay on the disk.
		return cost(c.Now)
	}
	return cost(c.Now) - cost(c.Was)
}

// recordFileNotCopied records that a file of the work can't be copied out. It records nothing for the home
// folder and for ignored files, which are copied as far as possible and never fail a sync.
func (s *syncer) recordFileNotCopied(p *folderPair, name, why string) {
	if p.area == areaWork && !p.ignored {
		s.recordNotCopied(name, why)
	}
}

func (s *syncer) copyOut(p *folderPair, changes []change) error {
	for i := range changes {
		c := &changes[i]
		_, unlisted := slices.BinarySearch(p.unlisted, c.Name)
		c.Ignored = unlisted || p.ignored
		c.Contested = c.Was != absent && c.Was != p.base[c.Name] && (c.Was.Sum != c.Now.Sum || c.Was.kind() != c.Now.kind())
	}
	changes = s.withinQuota(p, changes)
	if len(changes) == 0 {
		return nil
	}
	if p.area == areaWork {
		if err := s.distrust(); err != nil {
			return err
		}
	}
	return s.guest.call(request{Verb: verbGet, Area: p.area, Changes: changes}, func() {
		for _, c := range changes {
			if s.guest.err == nil {
				s.receiveChange(p, c)
			}
		}
	})
}

// withinQuota drops the largest changes until the rest fit.
func (s *syncer) withinQuota(p *folderPair, changes []change) []change {
	room := p.quota.room()
	dropped := map[string]bool{}
	for _, c := range slices.SortedStableFunc(slices.Values(changes), func(a, b change) int { return cmp.Compare(a.growth(), b.growth()) }) {
		room -= max(c.growth(), 0)
		if room < 0 {
			dropped[c.Name] = true
			s.needsAnotherRound = true // Deletions may make room for another round.
			s.recordFileNotCopied(p, c.Name, p.quota.fullMessage())
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return dropped[c.Name] })
}

// receiveChange applies one change from the sandbox, and charges it to the quota.
func (s *syncer) receiveChange(p *folderPair, c change) {
	if c.growth() > p.quota.room() {
		s.guest.fail(errors.New(p.quota.fullMessage())) // Earlier files were larger than the sandbox said.
		return
	}
	asides, parents := p.ours.setAsides, p.ours.parentsMade
	now, err := p.ours.receive(s.guest.wire, c, p.quota.room()+c.Was.Size, fromSandbox)
	*p.quota.used += cost(entry{Mode: kindFolder}) * int64(p.ours.parentsMade-parents)
	// Another round is needed for a file that was set aside, which has yet to be copied in. It also helps after a
	// name collision, because the file whose name differs only in case may be about to be deleted.
	s.needsAnotherRound = s.needsAnotherRound || p.ours.setAsides > asides || errors.Is(err, errChanged) || errors.Is(err, errCaseCollision)
	switch {
	case s.guest.err != nil, errors.Is(err, errUnwanted), errors.Is(err, errChanged):
	case err != nil:
		s.recordFileNotCopied(p, c.Name, cmp.Or(errors.Unwrap(err), err).Error())
	default:
		c.Now = now
		*p.quota.used += c.growth()
		p.base.set(c.Name, now)
	}
}
