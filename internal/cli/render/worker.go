package render

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
)

// WorkerTable returns the table of andon workers.
func WorkerTable(workers []api.Worker) Table {
	t := Table{Fit: true}
	t.Add("ID", "NAME", "STATE", "SESSIONS", "LABELS", "RUNTIMES", "AGENTS")
	for _, w := range workers {
		var runtimes, agents []string
		for _, runtime := range w.Runtimes {
			if runtime.Missing == "" {
				runtimes = append(runtimes, runtime.Name)
			}
		}
		for _, agent := range w.Agents {
			if agent.Installed {
				agents = append(agents, agent.Name)
			}
		}
		t.Add(w.ID, w.Name, WorkerState(w), WorkerLoad(w), labelsText(w.Labels), strings.Join(runtimes, " "), strings.Join(agents, " "))
	}
	t.DropEmptyColumns()
	return t
}

// WorkerState says whether a worker is online, and whether it is draining.
func WorkerState(w api.Worker) string {
	switch {
	case !w.Online && w.Draining:
		return "offline, draining"
	case !w.Online:
		return "offline"
	case w.Draining && w.Sessions == 0:
		return "drained"
	case w.Draining:
		return "draining"
	}
	return "online"
}

// WorkerLoad returns a worker's number of sessions, and its capacity if it has one.
func WorkerLoad(w api.Worker) string {
	if w.Capacity == 0 {
		return strconv.Itoa(w.Sessions)
	}
	return fmt.Sprintf("%d/%d", w.Sessions, w.Capacity)
}
