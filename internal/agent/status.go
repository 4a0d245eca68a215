package agent

import "github.com/andon/andon/api"

// status is the state, besides the turn, from which the session's status is worked out.
type status struct {
	ready       bool // the program can take messages
	reported    bool // the program reports its own turns, so guessedBusy is ignored
	guessedBusy bool
	prompting   bool // the program has reported that it waits for a human

	lastRecorded api.StatusChanged
}

// markActive notes that the program has reported a turn's start or end, and so is ready and not waiting for a human.
func (s *status) markActive() {
	s.ready = true
	s.reported = true
	s.prompting = false
}

// recordAgain forces the next status to be journaled, even if it has not changed. That is needed because the core
// switches to "prompting" when an approval or a question opens, and stays there until it gets another status.
func (s *status) recordAgain() { s.lastRecorded = api.StatusChanged{} }

// Ready notes that the program can take messages.
func (c *Controller) Ready() {
	c.change(func() {
		c.status.ready = true
		c.watchdog.progress()
	})
}

// IsReady reports whether the program can take messages.
func (c *Controller) IsReady() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status.ready
}

// GuessStatus sets the status of a program that does not report its own.
func (c *Controller) GuessStatus(busy bool) { c.change(func() { c.status.guessedBusy = busy }) }

// StopGuessing notes that the program reports its own turns from now on.
func (c *Controller) StopGuessing() { c.change(func() { c.status.reported = true }) }

// ReportsTurns reports whether the program says when its turns start and end.
func (c *Controller) ReportsTurns() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status.reported
}

// InTurn reports whether a turn is open.
func (c *Controller) InTurn() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Turn.open
}

// IsAtPrompt reports whether the agent would take a message as a new prompt.
func (c *Controller) IsAtPrompt() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Turn.isAtPrompt()
}

// recordStatus journals the session's status if it has changed.
func (c *Controller) recordStatus() {
	if len(c.Escalations.pending) > 0 {
		c.status.recordAgain()
		return
	}
	if current := c.currentStatus(); current != c.status.lastRecorded {
		c.status.lastRecorded = current
		c.record(current)
	}
}

func (c *Controller) currentStatus() api.StatusChanged {
	guessed := !c.status.reported
	switch {
	case c.status.prompting:
		return api.StatusChanged{Status: api.Prompting}
	case !c.status.ready:
		return api.StatusChanged{Status: api.Starting}
	case c.Turn.isWorking() || guessed && c.status.guessedBusy:
		return api.StatusChanged{Status: api.Working, Guessed: guessed}
	}
	return api.StatusChanged{Status: api.Idle, Guessed: guessed}
}
