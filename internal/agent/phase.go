package agent

import "github.com/andon/andon/internal/agent/background"

// Phase is what an agent is doing within a turn. A turn lasts until nothing will
// continue it, which can be long after the agent's last reply.
type Phase int

// The phases. In all but Replying, the agent is at its prompt and takes messages.
const (
	Replying       Phase = iota
	AwaitingTasks        // sub-agents or commands run in the background
	AwaitingWakeUp       // nothing runs, and a timer will start it again
)

// Pause says that the agent has stopped replying, and its turn goes on. Starting a turn undoes it.
func (d *Controller) Pause(phase Phase) {
	d.change(func() {
		if d.inTurn && d.phase != phase {
			d.phase = phase
			d.flush()
			d.cancelTools()
			d.progress()
		}
	})
}

// FollowCommand starts to follow a command line that the agent has left in the background.
func (d *Controller) FollowCommand(line string) *background.Command {
	processes, _ := d.Disk.(background.Processes) // Without them, only the command's text counts.
	return background.NewCommand(line, processes)
}

// SetOccupied says whether the agent is busy with something that is not a turn,
// such as compacting its history. Meanwhile it is working, and gets no messages.
func (d *Controller) SetOccupied(occupied bool) {
	d.change(func() {
		if d.occupied != occupied {
			d.occupied = occupied
			d.progress()
		}
	})
}

// IsAtPrompt reports whether the agent would take a message as a new prompt.
func (d *Controller) IsAtPrompt() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.isAtPrompt()
}

func (d *Controller) isAtPrompt() bool { return !d.occupied && (!d.inTurn || d.phase != Replying) }

func (d *Controller) isWorking() bool { return d.occupied || d.inTurn && d.phase != AwaitingWakeUp }
