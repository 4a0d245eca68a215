package process

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Family finds the processes of one Andon session. Call List repeatedly while they exit.
//
// It finds them by their parent process or by their process mark (see MarkVariable), but that is not enough on macOS. A
// process there can't adopt orphans, and macOS hides the environment of system programs such as /bin/sleep. But an
// orphan stays in its POSIX session, and only descendants of that session's leader can be in it. So a family also
// includes every process in a POSIX session that one of its members leads, or used to lead.
type Family struct {
	mark     string
	byMark   bool
	sessions map[int]bool // POSIX sessions, by the pid of their leader
}

// Descendants returns the family of the current process's descendants. leaders are the children that lead a POSIX
// session, or that led one until they exited a moment ago.
func Descendants(mark string, leaders ...int) *Family {
	f := &Family{mark: mark, sessions: map[int]bool{os.Getpid(): true}}
	for _, pid := range leaders {
		f.sessions[pid] = true
	}
	return f
}

// MarkedFamily returns the family of the processes that have this process mark, whatever their parent is.
func MarkedFamily(mark string) *Family {
	return &Family{mark: mark, byMark: true, sessions: map[int]bool{}}
}

// List returns the members that are alive, except the current process. It leaves out the processes of other Andon
// sessions in the same data folder. Those are descendants only if the Andon server that runs them was started from
// this session.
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
	seen := map[int]bool{self: true}
	for len(queue) > 0 {
		pid := queue[0]
		queue = queue[1:]
		session, alive := table.sessionOf[pid]
		if seen[pid] || !alive || f.isInOtherSession(pid) {
			continue
		}
		seen[pid] = true
		found = append(found, pid)
		queue = append(queue, table.children[pid]...)
		if !f.sessions[session] && session != table.sessionOf[self] && table.belongsToMember(session, pid) {
			f.sessions[session] = true
			queue = append(queue, table.inSession[session]...)
		}
	}
	return found
}

// isInOtherSession reports whether a process belongs to another Andon session in the same data folder.
func (f *Family) isInOtherSession(pid int) bool {
	other := Getenv(pid, MarkVariable)
	return other != f.mark && filepath.Dir(other) == filepath.Dir(f.mark)
}

// processTable is a snapshot of how the running processes are related.
type processTable struct {
	children, inSession map[int][]int
	sessionOf           map[int]int
}

// belongsToMember reports whether all of a member's POSIX session belongs to the family. It does if the member leads
// that session, or if the leader has exited. Any other leader is an outsider, such as the user's own shell.
func (t processTable) belongsToMember(session, member int) bool {
	if session <= 1 {
		return false
	}
	_, leaderInTable := t.sessionOf[session]
	return session == member || !leaderInTable && !Alive(session)
}

func readTable() processTable {
	t := processTable{children: map[int][]int{}, inSession: map[int][]int{}, sessionOf: map[int]int{}}
	for _, pid := range allPids() {
		parent, alive := parentOf(pid)
		if !alive {
			continue
		}
		session, _ := unix.Getsid(pid) // The result is -1 if the process has exited.
		t.children[parent] = append(t.children[parent], pid)
		t.inSession[session] = append(t.inSession[session], pid)
		t.sessionOf[pid] = session
	}
	return t
}
