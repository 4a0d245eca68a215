package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

// removal is the result of andon rm for one session.
type removal struct {
	ID      string `json:"id"`
	Removed bool   `json:"removed"`
	KeptFor string `json:"kept_for,omitempty"` // the problem's code, if --merged skipped the session
	api.Removal
}

func rmCommand(a *app) *cobra.Command {
	var options api.RemoveOptions
	cmd := &cobra.Command{
		Use:   "rm {ID... | --merged}",
		Short: "Remove ended sessions and their worktrees, losing no work",
		Long: `Remove ended sessions and their worktrees, and print where their work went. A
session with uncommitted work is refused, unless --force saves that work first.
An unmerged branch is kept.

Files that are not in git go to a trash folder. Its ignored/ is deleted after 14
days, and its kept/ stays until you delete it.

--merged skips sessions with uncommitted or unmerged work, and lists them as
kept.`,
		Example:           "  andon stop 3f && andon rm 3f\n  andon rm --merged",
		Args:              idsOrFlag("--merged", &options.IfMerged),
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, args []string) error {
			sessions, err := a.findSessions(ctx, args)
			if options.IfMerged {
				sessions, err = a.sessionsWhere(ctx, isEnded)
			}
			if err != nil {
				return err
			}
			if len(sessions) == 0 {
				a.out.Notef("no session has ended")
			}
			return forEachSession(a, sessions, func(s api.Session) (removal, error) { return removeSession(ctx, a, s.ID, options) }, removal.text)
		}),
	}
	cmd.Flags().BoolVarP(&options.Force, "force", "f", false, "save uncommitted work under refs/andon/trash/ or in the trash folder, then remove")
	cmd.Flags().BoolVar(&options.IfMerged, "merged", false, "remove every session that has ended and is merged")
	cmd.MarkFlagsMutuallyExclusive("force", "merged")
	return cmd
}

func removeSession(ctx context.Context, a *app, id string, options api.RemoveOptions) (removal, error) {
	a.out.ShowProgress("removing " + id)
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
	return render.Removal(r.Removal)
}
