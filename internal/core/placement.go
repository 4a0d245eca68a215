package core

import (
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// checkOffered refuses a session that would wait for ever. With no worker yet,
// it may wait for the first.
func (c *Core) checkOffered(v store.View, s session.Session) error {
	workers, err := v.Workers()
	if err != nil || len(workers) == 0 {
		return err
	}
	var offered []string
	for _, worker := range workers {
		offered = append(offered, worker.Capabilities...)
	}
	if slices.Contains(offered, api.RuntimeCapability(s.Runtime)) {
		return nil
	}
	slices.Sort(offered)
	return api.Invalid("unknown_runtime", "no worker has the runtime %.60q", s.Runtime).
		WithHint("the workers offer %s", strings.Join(slices.Compact(offered), ", "))
}
