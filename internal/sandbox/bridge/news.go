package bridge

import "sync"

// standing is how a sandbox is doing.
type standing struct {
	Step    string `json:"step,omitempty"` // what its start is waiting for
	Ready   bool   `json:"ready,omitempty"`
	Cut     bool   `json:"cut,omitempty"`
	Drops   int    `json:"drops,omitempty"`   // so that a short cut is not missed
	Trouble string `json:"trouble,omitempty"` // what the operator should know
	Ended   string `json:"ended,omitempty"`   // why it has
}

// news holds the latest standing for those who follow it.
type news struct {
	newsMu   sync.Mutex
	standing standing
	outdated chan struct{}
}

func (n *news) tell(change func(*standing)) {
	n.newsMu.Lock()
	defer n.newsMu.Unlock()
	before := n.standing
	change(&n.standing)
	if n.standing != before && n.outdated != nil {
		close(n.outdated)
		n.outdated = nil
	}
}

func (n *news) latest() (standing, <-chan struct{}) {
	n.newsMu.Lock()
	defer n.newsMu.Unlock()
	if n.outdated == nil {
		n.outdated = make(chan struct{})
	}
	return n.standing, n.outdated
}
