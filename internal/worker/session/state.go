package session

import "sync"

// State holds one value of each type, so that a feature can keep private data about a session
// or a run without adding a field here. The values last as long as the handle does.
type State struct {
	values sync.Map // from a nil *T to a *T
}

// StateOf returns the value of type T, which starts as the zero value.
// T should be an unexported type of the calling package, and must do its own locking.
func StateOf[T any](state *State) *T {
	key := (*T)(nil)
	value, found := state.values.Load(key)
	if !found {
		value, _ = state.values.LoadOrStore(key, new(T))
	}
	return value.(*T)
}
