package feature

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// RunHook follows one run. The worker calls the methods from one goroutine at a time, and first calls
// BeforeForward and StateChanged any number of times. Once the program has exited, it does this:
//
//  1. It calls Exited.
//  2. It destroys the run's terminal or sandbox.
//  3. It forwards the rest of the journal, with BeforeForward.
//  4. It calls BeforeEndReport, and reports the end.
//  5. It calls Close.
//
// After a kill, the next worker process starts again with a new hook, so every step must be safe to repeat.
// Embed NopRunHook to implement only some of the methods.
type RunHook interface {
	// BeforeForward may change a report of journal events before it is sent.
	// If it returns a function, the worker calls that afterwards, even if the report failed.
	BeforeForward(ctx context.Context, report *api.Report) (after func())
	// StateChanged is called with each state of the run, once the journal has been forwarded up to that state.
	StateChanged(ctx context.Context, change StateChange)
	// Exited is called when the run's processes have exited, while its terminal still exists.
	Exited(ctx context.Context)
	// BeforeEndReport returns events to report along with the end of the run.
	BeforeEndReport(ctx context.Context) []api.Payload
	// Close is always called last, even if the worker shuts down while the run continues.
	// Hooks are closed in reverse order.
	Close()
}

// StateChange is a new state of a run.
type StateChange struct {
	runtime.State
	// WorkFinished is true if a tool call, a turn or the repo's setup has finished
	// after the previous state. If so, the session's files may have changed.
	WorkFinished bool
}

// NopRunHook is a RunHook that does nothing.
type NopRunHook struct{}

// BeforeForward does nothing.
func (NopRunHook) BeforeForward(context.Context, *api.Report) func() { return nil }

// StateChanged does nothing.
func (NopRunHook) StateChanged(context.Context, StateChange) {}

// Exited does nothing.
func (NopRunHook) Exited(context.Context) {}

// BeforeEndReport does nothing.
func (NopRunHook) BeforeEndReport(context.Context) []api.Payload { return nil }

// Close does nothing.
func (NopRunHook) Close() {}

// TaskHook lets a feature order tasks from different queues, which otherwise run at the same time.
type TaskHook interface {
	// TaskReceived is called with each task, in the order in which the core hands them out. It must not block.
	TaskReceived(task api.Task)
	// BeforeTask may wait, to delay a task. The worker holds none of the session's locks during the call.
	BeforeTask(task api.Task)
	// TaskDone is called once for every received task, even if its handler never ran.
	TaskDone(task api.Task)
}
