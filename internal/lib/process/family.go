package process

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Family finds the processes of one Andon session, again and again while they end.
//
// An orphan is not under its old parent any more, unless that adopts orphans, which macOS can't.
// And macOS hides the environment of its own programs, such as /bin/sleep, so the mark does not
// show either. But an orphan stays in its POSIX session, and only descendants of a session's
// leader can be in it. So a family has every process in a POSIX session that one of its members leads or led.
type Family struct {
	mark     string
	byMark   bool
	sessions map[int]bool // POSIX sessions, by the pid of their leader
}

// Descendants is the family under this process. leaders are its children that lead
// a POSIX session, or did until just now.
func Descendants(mark string, leaders ...int) *Family {
	f := &Family{mark: mark, sessions: map[int]bool{os.Getpid(): true}}
	for _, pid := range leaders {
		f.sessions[pid] = true
	}
	return f
}

// MarkedFamily is the family of the processes that carry mark, wherever they have gone.
func MarkedFamily(mark string) *Family {
	return &Family{mark: mark, byMark: true, sessions: map[int]bool{}}
}

// List returns the members that are alive, without this process. It leaves out the sessions
// beside the family's: they are here only because their core was started from this one.
func (f *Family) List() []int {
	self := os.Getpid()
	table := readTable()
	queue := slices.Clone(table.children[self])
	if f.byMark {
		queue = Marked(f.mark)
	}
	for leader := range f.sessions {
		queue = append(queue, table.inSession[leader]...)
	}
	var found []int
	for seen := map[int]bool{self: true}; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		session, alive := table.sessionOf[pid]
		if seen[pid] || !alive || f.isNeighbour(pid) {
			continue
		}
		seen[pid] = true
		found = append(found, pid)
		queue = append(queue, table.children[pid]...)
		// Any other living leader is an outsider, such as the shell in the user's terminal.
		_, leaderAlive := table.sessionOf[session]
		if !f.sessions[session] && session > 1 && session != table.sessionOf[self] && (session == pid || !leaderAlive && !Alive(session)) {
			f.sessions[session] = true
			queue = append(queue, table.inSession[session]...)
		}
	}
	return found
}

func (f *Family) isNeighbour(pid int) bool {
	other := Getenv(pid, MarkVariable)
	return other != f.mark && filepath.Dir(other) == filepath.Dir(f.mark)
}

// processTable is how the living processes are related.
type processTable struct {
	children, inSession map[int][]int
	sessionOf           map[int]int
}

func readTable() processTable {
	t := processTable{children: map[int][]int{}, inSession: map[int][]int{}, sessionOf: map[int]int{}}
	for _, pid := range allPids() {
		parent, alive := parentOf(pid)
		if !alive {
			continue
		}
		session, _ := unix.Getsid(pid) // It is -1 for a process that has gone by now.
		t.children[parent] = append(t.children[parent], pid)
		t.inSession[session] = append(t.inSession[session], pid)
		t.sessionOf[pid] = session
	}
	return t
}
