package holder

import (
	"sync"

	"github.com/andon/andon/internal/worker/runtime"
)

// liveState is the current state of the run. It is safe for concurrent use.
type liveState struct {
	mu      sync.Mutex
	state   runtime.State
	changed chan struct{}
}

func newLiveState(run int) *liveState {
	return &liveState{state: runtime.State{Run: run}, changed: make(chan struct{})}
}

func (l *liveState) get() runtime.State {
	state, _ := l.watch()
	return state
}

// watch returns the state, and a channel that is closed when the state next changes.
func (l *liveState) watch() (runtime.State, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state, l.changed
}

// update applies a change, wakes the watchers if the state is now different, and returns the new state.
func (l *liveState) update(change func(*runtime.State)) runtime.State {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.state
	change(&l.state)
	if l.state != before {
		close(l.changed)
		l.changed = make(chan struct{})
	}
	return l.state
}
