// Package background decides whether a turn waits for a command that an agent has
// left running. No agent says whether such a command will ever end. Waiting too long is safer than
// ending a turn too early, so the turn waits unless there is good evidence that the command is a server or a watcher.
//
// The evidence is the command's text, and then the ports that it listens on. The package runs in the
// session's holder. Start with Command in background.go.
package background

import (
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/internal/lib/process"
)

const (
	// minListenTime is how long a port must stay open to count, since a script may open one briefly.
	minListenTime = 3 * time.Second
	// The pause between checks of the ports is the command's age divided by probePauseDivisor, within these bounds.
	probePauseDivisor = 10
	minProbePause     = time.Second
	maxProbePause     = 10 * time.Second
)

// Processes is the machine or the sandbox where an agent's commands run.
type Processes interface {
	// Listeners returns the TCP ports on which the processes of a running command line listen.
	Listeners(command string) []process.Listener
}

// Command is a command line that runs in the background. It is safe for concurrent use.
type Command struct {
	line        string
	processes   Processes
	started     time.Time
	serverPorts int // how many ports it must listen on to count as a server

	mu        sync.Mutex
	kind      kind
	probing   bool
	nextProbe time.Time
	openSince map[uint32]time.Time // by port
}

// NewCommand starts to track a command line. If processes is nil, only the text of the command is used.
func NewCommand(line string, processes Processes) *Command {
	kind, helpers := classifyLine(line)
	return &Command{line: line, processes: processes, started: time.Now(), kind: kind, serverPorts: helpers + 1}
}

// KeepsTurnOpen reports whether the command is still expected to end. It never blocks.
// The ports are checked in the background, so the caller must keep calling it to see a change.
func (c *Command) KeepsTurnOpen() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kind == unknown && c.processes != nil && !c.probing && !time.Now().Before(c.nextProbe) {
		c.probing = true
		go c.probe()
	}
	return c.kind != server
}

// probe checks which ports the command listens on, and marks it as a server once enough have stayed open.
func (c *Command) probe() {
	listeners := c.processes.Listeners(c.line)
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	openSince := map[uint32]time.Time{}
	for _, listener := range listeners {
		if slices.ContainsFunc(listener.Commands, isBuildOrTest) { // Tests can listen on ports too.
			continue
		}
		since, known := c.openSince[listener.Port]
		if !known {
			since = now
		}
		openSince[listener.Port] = since
	}
	lasting := 0
	for _, since := range openSince {
		if now.Sub(since) >= minListenTime {
			lasting++
		}
	}
	if lasting >= c.serverPorts {
		c.kind = server
	}
	c.openSince = openSince
	c.probing = false
	c.nextProbe = now.Add(min(max(now.Sub(c.started)/probePauseDivisor, minProbePause), maxProbePause))
}

// isBuildOrTest reports whether a running process is a build or a test.
func isBuildOrTest(argv []string) bool {
	if len(argv) == 1 { // npm and others rewrite their arguments as a single string.
		kind, _ := classifyLine(argv[0])
		return kind == finite
	}
	return classifyProgram(argv) == finite
}
