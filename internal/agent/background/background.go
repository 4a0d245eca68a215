// Package background decides whether a turn waits for a command that an agent has
// left running. No agent says whether one will ever end. Waiting is the safe error,
// so a command holds the turn unless there is good evidence that it is a server or a watcher.
package background

import (
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/internal/lib/process"
)

const (
	// listensFor is how long a port must stay open. A script may open one for a moment.
	listensFor = 3 * time.Second
	// The pause between looks at the ports grows with the command's age, within these bounds.
	minProbePause, maxProbePause = time.Second, 10 * time.Second
)

// Processes is the machine or the sandbox where an agent's commands run.
type Processes interface {
	// Listeners returns the TCP ports on which the processes of a running command line listen.
	Listeners(command string) []process.Listener
}

// Command is a command line that runs in the background. It is safe for concurrent use.
type Command struct {
	line      string
	processes Processes
	started   time.Time
	ports     int // how many it must listen on to be a server

	mu        sync.Mutex
	kind      kind
	probing   bool
	nextProbe time.Time
	openSince map[uint32]time.Time // by port
}

// NewCommand starts to follow a command line. With nil processes, only its text counts.
func NewCommand(line string, processes Processes) *Command {
	kind, helpers := classifyLine(line)
	return &Command{line: line, processes: processes, started: time.Now(), kind: kind, ports: helpers + 1}
}

// HoldsTurn reports whether the command is still expected to end. It never blocks:
// it looks at the ports in the background, so the caller must ask again.
func (c *Command) HoldsTurn() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kind == unknown && c.processes != nil && !c.probing && !time.Now().Before(c.nextProbe) {
		c.probing = true
		go c.probe()
	}
	return c.kind != server
}

func (c *Command) probe() {
	listeners := c.processes.Listeners(c.line)
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	openSince := map[uint32]time.Time{}
	for _, listener := range listeners {
		if slices.ContainsFunc(listener.Commands, isJob) { // Tests listen too.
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
		if now.Sub(since) >= listensFor {
			lasting++
		}
	}
	if lasting >= c.ports {
		c.kind = server
	}
	c.openSince, c.probing = openSince, false
	c.nextProbe = now.Add(min(max(now.Sub(c.started)/10, minProbePause), maxProbePause))
}

// isJob reports whether a running process is a build or a test.
func isJob(argv []string) bool {
	if len(argv) == 1 { // npm and others rewrite their arguments as one title.
		kind, _ := classifyLine(argv[0])
		return kind == job
	}
	return classifyProgram(argv) == job
}
