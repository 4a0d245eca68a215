package session

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/worker/runtime"
)

// trySyncTimeout is how long a reader waits for a sandbox's newest files.
const trySyncTimeout = 30 * time.Second

// Machine is what all of a worker's sessions share: the data folder, the config, the runtimes, the agents and the ports.
type Machine struct {
	runtime.Host
	Runtimes map[string]runtime.Runtime
	Agents   agent.Definitions
	Ports    Ports
	// EnvHooks add to the environment of every run that is not isolated.
	EnvHooks []EnvHook

	gitSlot chan struct{} // full while background work runs git
}

// NewMachine returns a Machine on which no port is reserved.
func NewMachine(host runtime.Host, runtimes map[string]runtime.Runtime, agents agent.Definitions) *Machine {
	return &Machine{Host: host, Runtimes: runtimes, Agents: agents, gitSlot: make(chan struct{}, 1)}
}

// Runtime returns the runtime with this name.
func (m *Machine) Runtime(name string) (runtime.Runtime, error) {
	if rt := m.Runtimes[name]; rt != nil {
		return rt, nil
	}
	return nil, api.Invalid(api.CodeUnknownRuntime, "this worker has no runtime %q", name)
}

// Sync copies changes between a session's worktree and its sandbox, until both have the same files. It does nothing for
// a session without a sandbox. Call it before reading the work, and after changing it. Files that git ignores are left
// out, except for the files in the argument also.
func (m *Machine) Sync(ctx context.Context, s *Session, also ...string) error {
	syncer, ok := m.Runtimes[s.Record().Runtime].(runtime.FileSyncer)
	if !ok {
		return nil
	}
	err := syncer.Sync(ctx, s.ID, also...)
	if api.HasCode(err, runtime.CodeSandboxNotRemoved) {
		return nil // The files were synced, and only the removal of the sandbox failed.
	}
	return err
}

// TrySync is like Sync, but has a timeout and ignores errors. It is for a caller that only displays the files, and so
// prefers an older copy to an error.
func (m *Machine) TrySync(ctx context.Context, s *Session, also ...string) {
	ctx, cancel := context.WithTimeout(ctx, trySyncTimeout)
	defer cancel()
	_ = m.Sync(ctx, s, also...) // A sync that keeps failing is reported in the session's log.
}

// AcquireGitSlot waits until no other background work is running git, so that such work
// never takes much CPU from the agents. It returns false if ctx ends first.
func (m *Machine) AcquireGitSlot(ctx context.Context) (release func(), ok bool) {
	select {
	case m.gitSlot <- struct{}{}:
		return func() { <-m.gitSlot }, true
	case <-ctx.Done():
		return nil, false
	}
}

// binDir is first on every session's PATH. It holds only a link to the andon binary, so it hides no other program.
func (m *Machine) binDir() string { return filepath.Join(m.DataDir, "bin") }

// LinkExecutable puts this process's binary on the sessions' PATH, as andon.
func (m *Machine) LinkExecutable() error {
	link := filepath.Join(m.binDir(), "andon")
	if target, _ := os.Readlink(link); target == m.Executable || link == m.Executable {
		return nil
	}
	if err := os.MkdirAll(m.binDir(), 0o700); err != nil {
		return err
	}
	return renameio.Symlink(m.Executable, link)
}
