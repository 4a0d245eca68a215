package store

import (
	"slices"

	"github.com/andon/andon/api"
)

// IsRepoInUse reports whether a repo has any session or any dispatch settings.
func (v View) IsRepoInUse(repo string) (bool, error) {
	if used, err := v.conn.one(`SELECT 1 FROM sessions WHERE state ->> 'repo' = ? LIMIT 1`, []any{repo}, new(int)); used || err != nil {
		return used, err
	}
	all, err := v.Beads().Dispatches()
	return slices.ContainsFunc(all, func(d api.Dispatch) bool { return d.Repo == repo }), err
}
