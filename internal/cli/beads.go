package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

// stageOrder is the order in which beads are listed.
var stageOrder = []api.Stage{api.StageReady, api.StageRunning, api.StageReview, api.StageUnmerged, api.StageBlocked, api.StageOther}

func beadsCommand(a *app) *cobra.Command {
	var repo string
	cmd := &cobra.Command{
		Use:   "beads [WORD...]",
		Short: "List a repo's backlog by stage",
		Long: `List a repo's backlog by stage, and then by priority. With words, list only the
beads that have all of them in their id, title or labels. The stage unmerged is
shown as "closed, not merged", and the stage other as bd's own status.`,
		Example:           "  andon beads\n  andon beads checkout --repo ~/code/shop",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(func(ctx context.Context, args []string) error { return runBeads(ctx, a, repo, strings.Join(args, " ")) }),
	}
	addRepoFlag(cmd, &repo)
	return cmd
}

func runBeads(ctx context.Context, a *app, repo, words string) error {
	if _, err := a.ensureCore(ctx, ""); err != nil {
		return err
	}
	beads, err := readBacklog(ctx, a, normalizeRepo(repo), words)
	if err != nil {
		return err
	}
	switch {
	case a.json:
		a.out.PrintJSON(beads)
	case len(beads) == 0:
		a.out.Notef("%v", noBeadsError(words))
	default:
		a.out.PrintTable(render.BeadTable(beads))
	}
	return nil
}

func readBacklog(ctx context.Context, a *app, repo, words string) ([]api.Bead, error) {
	a.out.ShowProgress("reading the backlog")
	defer a.out.ClearProgress()
	beads, err := a.core.Beads(ctx, repo, words)
	slices.SortStableFunc(beads, func(x, y api.Bead) int { return slices.Index(stageOrder, x.Stage) - slices.Index(stageOrder, y.Stage) })
	return beads, err
}

func noBeadsError(words string) error {
	if words == "" {
		return api.NotFound(api.CodeUnknownBead, "the backlog has no open bead").
			WithHint("add one with `bd create TITLE` in the repository")
	}
	return api.NotFound(api.CodeUnknownBead, "no open bead matches %q", words).WithHint("`andon beads` lists them")
}
