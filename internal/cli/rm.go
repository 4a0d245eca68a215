package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

// removal is what became of one session.
type removal struct {
	ID      string `json:"id"`
	Removed bool   `json:"removed"`
	KeptFor string `json:"kept_for,omitempty"` // the problem's code, if --merged passed it over
	api.Removal
}

func (a *app) rmCommand() *cobra.Command {
	var options api.RemoveOptions
	cmd := &cobra.Command{
		Use:   "rm {ID... | --merged}",
		Short: "Remove ended sessions and their worktrees, losing no work",
		Long: `Remove ended sessions and their worktrees. Uncommitted work blocks a removal,
an unmerged branch stays, and what git does not hold goes to a trash folder:
its ignored/ lasts 14 days, and its kept/ until you delete it.`,
		Example:           "  andon stop 3f && andon rm 3f\n  andon rm --merged",
		Args:              idsOr("--merged", &options.IfMerged),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, args []string) error {
			sessions, err := a.findAll(ctx, args)
			if options.IfMerged {
				sessions, err = a.sessionsWhere(ctx, ended)
			}
			if err != nil {
				return err
			}
			if len(sessions) == 0 {
				a.notef("no session has ended")
			}
			return each(a, sessions, func(s api.Session) (removal, error) { return a.remove(ctx, s.ID, options) }, removal.text)
		}),
	}
	cmd.Flags().BoolVarP(&options.Force, "force", "f", false, "save uncommitted work under refs/andon/trash/ or in the trash folder, then remove")
	cmd.Flags().BoolVar(&options.IfMerged, "merged", false, "remove every session that has ended and is merged")
	cmd.MarkFlagsMutuallyExclusive("force", "merged")
	return cmd
}

func (a *app) remove(ctx context.Context, id string, options api.RemoveOptions) (removal, error) {
	a.progress.show("removing " + id)
	result, err := a.core.Remove(ctx, id, options)
	if options.IfMerged && (api.HasCode(err, api.CodeNotMerged) || api.HasCode(err, api.CodeUnsavedWork)) {
		return removal{ID: id, KeptFor: api.AsProblem(err).Code}, nil
	}
	return removal{ID: id, Removed: true, Removal: result}, err
}

func (r removal) text() string {
	if !r.Removed {
		return "kept: " + strings.ReplaceAll(r.KeptFor, "_", " ")
	}
	return removalText(r.Removal)
}

func removalText(r api.Removal) string {
	text := "removed"
	if r.KeptBranch != "" {
		text += "; its commits stay on " + r.KeptBranch
	}
	if r.TrashRef != "" {
		text += "; its uncommitted work is in " + r.TrashRef
	}
	if len(r.KeptRefs) > 0 {
		text += "; work that only a checkpoint had is in " + pathsText(r.KeptRefs)
	}
	if r.KeptDir != "" {
		text += "; work that is not in git is in " + homeAsTilde(r.KeptDir) + " until you delete it: " + pathsText(r.KeptPaths)
	}
	if r.IgnoredDir != "" {
		text += "; its ignored files wait 14 days in " + homeAsTilde(r.IgnoredDir)
	}
	if r.TrashDir != "" && r.KeptDir == "" && r.IgnoredDir == "" { // as in an event that an older version logged
		text += "; what git does not hold is in " + homeAsTilde(r.TrashDir)
	}
	return text
}
