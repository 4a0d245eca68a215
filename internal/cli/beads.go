package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

// stages are in the order of a listing.
var stages = []api.Stage{api.StageReady, api.StageRunning, api.StageReview, api.StageUnmerged, api.StageBlocked, api.StageOther}

func (a *app) beadsCommand() *cobra.Command {
	var repo string
	cmd := &cobra.Command{
		Use:               "beads [WORD...]",
		Short:             "List a repo's backlog by stage",
		Long:              "List a repo's backlog by stage, and then by priority. With words, list only the beads that have them all in their id, title or labels.",
		Example:           "  andon beads\n  andon beads checkout --repo ~/code/shop",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(func(ctx context.Context, args []string) error { return a.beads(ctx, repo, strings.Join(args, " ")) }),
	}
	addRepoFlag(cmd, &repo)
	return cmd
}

func addRepoFlag(cmd *cobra.Command, repo *string) {
	cmd.Flags().StringVar(repo, "repo", "", "the repository's `folder` on the worker, or its git URL (default the current folder)")
}

// placeRepo leaves a URL as it is, and a ~ that the shell did not expand to the worker.
func placeRepo(repo string) string {
	if api.IsGitURL(repo) || strings.HasPrefix(repo+"/", "~/") {
		return repo
	}
	return absolute(repo)
}

func (a *app) beads(ctx context.Context, repo, words string) error {
	if _, err := a.ensureCore(ctx, ""); err != nil {
		return err
	}
	beads, err := a.readBacklog(ctx, placeRepo(repo), words)
	switch {
	case err != nil:
		return err
	case a.json:
		a.printJSON(beads)
	case len(beads) == 0:
		a.notef("%v", noBeads(words))
	default:
		t := table{fit: true}
		t.add("ID", "STAGE", "PRI", "SESSION", "WAITS FOR", "TITLE")
		for _, bead := range beads {
			t.add(bead.ID, stageText(bead), priorityText(bead), bead.SessionID, someOf(bead.BlockedBy), bead.Title)
		}
		t.dropEmptyColumns()
		a.printTable(t)
	}
	return nil
}

func (a *app) readBacklog(ctx context.Context, repo, words string) ([]api.Bead, error) {
	a.progress.show("reading the backlog")
	defer a.progress.clear()
	beads, err := a.core.Beads(ctx, repo, words)
	slices.SortStableFunc(beads, func(x, y api.Bead) int { return slices.Index(stages, x.Stage) - slices.Index(stages, y.Stage) })
	return beads, err
}

func noBeads(words string) error {
	if words == "" {
		return errors.New("the backlog has no open bead\nadd one with `bd create TITLE` in the repository")
	}
	return fmt.Errorf("no open bead matches %q\n`andon beads` lists them", words)
}

func stageText(bead api.Bead) string {
	switch bead.Stage {
	case api.StageUnmerged:
		return "closed, not merged"
	case api.StageOther:
		return cmp.Or(bead.Status, string(bead.Stage))
	default:
		return string(bead.Stage)
	}
}

func priorityText(bead api.Bead) string { return fmt.Sprint("P", bead.Priority) }
