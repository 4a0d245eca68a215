package filesync

import (
	"cmp"
	"errors"
	"slices"

	"github.com/dustin/go-humanize"
)

// allowance is how much of the worker's disk may be taken by what comes out.
type allowance struct {
	limit int64
	taken *int64
}

func (s *syncer) workAllowance() allowance { return allowance{cmp.Or(s.Room, defaultRoom), &s.Taken} }

// homeAllowance is apart, so that what an agent installs can't crowd out its work.
func (s *syncer) homeAllowance() allowance {
	return allowance{s.workAllowance().limit / 4, &s.HomeTaken}
}

func (a allowance) room() int64 { return max(a.limit-*a.taken, 0) }

func (a allowance) full() string {
	return "a sandbox may add at most " + humanize.IBytes(uint64(a.limit)) + " to the worker's disk"
}

// cost is about what a version takes of a disk.
func cost(e entry) int64 {
	if e == absent {
		return 0
	}
	return e.Size + 4096
}

func (c change) growth() int64 {
	if c.Contested || c.Was.kind() == kindFolder { // it stays, or may
		return cost(c.Now)
	}
	return cost(c.Now) - cost(c.Was)
}

// leaveFile notes work that can't come out. The home and ignored files come as far as they can, and hold nothing up.
func (s *syncer) leaveFile(p *pairing, name, why string) {
	if p.area == areaWork && !p.ignored {
		s.leave(name, why)
	}
}

func (s *syncer) bringOut(p *pairing, changes []change) error {
	for i := range changes {
		c := &changes[i]
		_, unlisted := slices.BinarySearch(p.unlisted, c.Name)
		c.Ignored = unlisted || p.ignored
		c.Contested = c.Was != absent && c.Was != p.base[c.Name] && (c.Was.Sum != c.Now.Sum || c.Was.kind() != c.Now.kind())
	}
	changes = s.affordable(p, changes)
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
				s.take(p, c)
			}
		}
	})
}

// affordable drops the largest changes until the rest fit.
func (s *syncer) affordable(p *pairing, changes []change) []change {
	room, dropped := p.allowance.room(), map[string]bool{}
	for _, c := range slices.SortedStableFunc(slices.Values(changes), func(a, b change) int { return cmp.Compare(a.growth(), b.growth()) }) {
		room -= max(c.growth(), 0)
		if room < 0 {
			dropped[c.Name], s.unsettled = true, true // deletions may make room
			s.leaveFile(p, c.Name, p.allowance.full())
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return dropped[c.Name] })
}

func (s *syncer) take(p *pairing, c change) {
	if c.growth() > p.allowance.room() {
		s.guest.fail(errors.New(p.allowance.full())) // earlier files were larger than it said
		return
	}
	asides, parents := p.ours.setAsides, p.ours.parentsMade
	now, err := p.ours.receive(s.guest.wire, c, p.allowance.room()+c.Was.Size, true)
	*p.allowance.taken += cost(entry{Mode: kindFolder}) * int64(p.ours.parentsMade-parents)
	// What was set aside has yet to go in, and a namesake may be among the deletions.
	s.unsettled = s.unsettled || p.ours.setAsides > asides || errors.Is(err, errChanged) || errors.Is(err, errNamesake)
	switch {
	case s.guest.err != nil, errors.Is(err, errUnwanted), errors.Is(err, errChanged):
	case err != nil:
		s.leaveFile(p, c.Name, cmp.Or(errors.Unwrap(err), err).Error())
	default:
		c.Now = now
		*p.allowance.taken += c.growth()
		p.base.set(c.Name, now)
	}
}
