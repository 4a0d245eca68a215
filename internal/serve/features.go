package serve

import (
	"github.com/andon/andon/internal/worker/beads"
	"github.com/andon/andon/internal/worker/changes"
	"github.com/andon/andon/internal/worker/checkpoint"
	"github.com/andon/andon/internal/worker/control"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/files"
	"github.com/andon/andon/internal/worker/forecast"
	"github.com/andon/andon/internal/worker/job"
	"github.com/andon/andon/internal/worker/land"
	"github.com/andon/andon/internal/worker/maintenance"
	"github.com/andon/andon/internal/worker/race"
	"github.com/andon/andon/internal/worker/removal"
	"github.com/andon/andon/internal/worker/repo"
	"github.com/andon/andon/internal/worker/start"
	"github.com/andon/andon/internal/worker/terminal"
)

// workerFeatures lists what a worker does. To add a feature, write its package
// under internal/worker and add it to the list; package feature has the contract.
//
// The worker calls the features' hooks in the order of the list, and reports a run's end after the last of them.
func workerFeatures(deps feature.Deps) []feature.Feature {
	// Other features call these, each through a small interface of its own.
	forecasts := forecast.New(deps)
	counts := changes.New(deps, forecasts)
	claims := beads.New(deps, counts)
	checkpoints := checkpoint.New(deps, forecasts)
	terminals := terminal.New(deps)
	jobs := job.New(deps, counts, claims, checkpoints)

	return []feature.Feature{
		// These four have hooks that are called during a session's run. checkpoints must come last: its hook holds
		// the session's checkpoint lock until the worker has sent its report, so no slow hook may follow it. The hook
		// of claims is slow, because it waits for the count of changes.
		terminals,
		claims,
		counts,
		checkpoints,

		// The order of these does not matter.
		start.New(deps, claims, checkpoints, terminals),
		control.New(deps, jobs),
		jobs,
		files.New(deps, checkpoints),
		land.New(deps, counts, checkpoints),
		race.New(deps, checkpoints),
		forecasts,
		removal.New(deps, jobs, checkpoints, forecasts, claims),
		repo.New(deps, claims),
		maintenance.New(deps),
	}
}
