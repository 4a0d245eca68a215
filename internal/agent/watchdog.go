package agent

import (
	"fmt"
	"time"

	"github.com/andon/andon/api"
)

// startTimeout is how long a program may take to become ready before the user is alerted.
const startTimeout = 30 * time.Second

// watchdog opens an alert when an agent does not become ready, or shows no progress in a turn.
type watchdog struct {
	c     *Controller
	timer *time.Timer
}

// newWatchdog returns a watchdog whose timer is stopped.
func newWatchdog(c *Controller) *watchdog {
	w := &watchdog{c: c}
	w.timer = time.AfterFunc(time.Hour, func() { c.change(w.check) })
	w.timer.Stop()
	return w
}

func (w *watchdog) checkSoon() { w.timer.Reset(min(startTimeout, w.c.StallAfter)) }

// progress withdraws the watchdog's alerts, and restarts its timer if the agent is working.
func (w *watchdog) progress() {
	if !w.c.status.ready {
		return
	}
	w.c.Escalations.withdrawAlert(api.CauseStuck)
	w.c.Escalations.withdrawAlert(api.CauseStalled)
	if w.c.Turn.isWorking() {
		w.timer.Reset(w.c.StallAfter)
	} else {
		w.timer.Stop()
	}
}

// check runs when the timer expires.
func (w *watchdog) check() {
	c := w.c
	switch {
	case len(c.Escalations.pending) > 0 || c.status.prompting: // The agent is waiting for a human.
		w.checkSoon()
	case !c.status.ready:
		c.Escalations.alert(api.CauseStuck, "Stuck at start-up", "The agent has not become ready. It may be waiting for a sign-in or for the network.")
	case c.Turn.open && c.Turn.phase == AwaitingTasks:
		c.Escalations.alert(api.CauseStalled, "Stalled", fmt.Sprintf("The agent has waited %v for a command or a sub-agent in the background. "+
			"Let it go on or, if that will never end, send the agent a message to stop it.", c.StallAfter))
	case c.Turn.isWorking():
		c.Escalations.alert(api.CauseStalled, "Stalled",
			fmt.Sprintf("The agent has shown no progress for %v. Its model or a tool may be hanging; interrupt it, or let it go on.", c.StallAfter))
	}
}
