package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) checkpointCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "checkpoint ID",
		Short:             "Save a session's files now",
		Long:              "Save a session's files now, and print the checkpoint. If they are unchanged, it is the one that has them.",
		Example:           "  andon checkpoint 3f",
		Args:              exactly(aSession),
		ValidArgsFunction: a.completeID,
		RunE: a.run(func(ctx context.Context, args []string) error {
			session, err := a.find(ctx, args[0])
			if err != nil {
				return err
			}
			a.progress.show("saving the files")
			checkpoint, err := a.core.Checkpoint(ctx, session.ID)
			if err != nil {
				return err
			}
			if a.json {
				a.printJSON(checkpoint)
				return nil
			}
			a.printf("%s", checkpoint.ID)
			if checkpoint.ID == session.Checkpoint {
				a.notef("nothing has changed since that checkpoint")
			}
			if len(checkpoint.LeftOut) > 0 {
				a.notef("left out, as a nested repository, unreadable or over %d MiB: %s", api.MaxCheckpointFile>>20, pathsText(checkpoint.LeftOut))
			}
			return nil
		}),
	}
}

func (a *app) checkpointsCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "checkpoints ID",
		Short:             "List a session's checkpoints",
		Long:              "List a session's checkpoints, oldest first. A * marks the one that its files were last saved as, or put back to.",
		Example:           "  andon checkpoints 3f\n  andon diff 3f --from 1 --to 4",
		Args:              exactly(aSession),
		ValidArgsFunction: a.completeID,
		RunE:              a.run(func(ctx context.Context, args []string) error { return a.listCheckpoints(ctx, args[0]) }),
	}
}

func (a *app) listCheckpoints(ctx context.Context, prefix string) error {
	session, err := a.find(ctx, prefix)
	if err != nil {
		return err
	}
	checkpoints, err := a.core.Checkpoints(ctx, session.ID)
	switch {
	case err != nil:
		return err
	case a.json:
		a.printJSON(checkpoints)
		return nil
	case len(checkpoints) == 0:
		a.notef("the session has no checkpoints: it has not started, or does not run in a git repository")
		return nil
	}
	t := table{fit: true}
	t.add("N", "TIME", "COMMIT", "WHEN", "LEFT OUT")
	for _, c := range checkpoints {
		number := strconv.Itoa(c.Number)
		if c.ID == session.Checkpoint {
			number += "*"
		}
		occasion := occasionText(c.CheckpointCreated)
		if c.HalfDone != "" {
			occasion += ", in a half-done " + c.HalfDone
		}
		t.add(number, timeText(c.Time), c.Commit[:12], occasion, pathsText(c.LeftOut))
	}
	t.dropEmptyColumns()
	a.printTable(t)
	return nil
}

// findTurn gives the checkpoints on either side of a turn's work.
func (a *app) findTurn(ctx context.Context, session api.Session, turn int) (api.DiffQuery, error) {
	if turn < 1 || turn > session.Turns {
		return api.DiffQuery{}, fmt.Errorf("there is no turn %d: the session has had %d\n`andon checkpoints %s` lists what was saved", turn, session.Turns, session.ID)
	}
	all, err := a.core.Checkpoints(ctx, session.ID)
	own := slices.DeleteFunc(all, func(c api.Checkpoint) bool { return !slices.Contains(c.Turns, turn) })
	if len(own) == 0 {
		a.notef("turn %d changed no file, or has not been saved yet", turn)
		return api.DiffQuery{From: session.Checkpoint, To: session.Checkpoint}, err
	}
	last := own[len(own)-1]
	if len(own[0].Turns) > 1 || len(last.Turns) > 1 || last.Overlaps {
		a.notef("this may have some of another turn's work: it was saved %s", occasionText(last.CheckpointCreated))
	}
	return api.DiffQuery{From: own[0].Previous, To: last.ID}, err
}

var occasions = map[api.CheckpointReason]string{
	api.AtStart: "at the start", api.BeforeTurn: "before a turn", api.AfterTurn: "after a turn", api.WhenQuiet: "when it went quiet",
	api.AtEnd: "at the end", api.OnRequest: "on request", api.BeforeRewind: "before a rewind", api.BeforeFork: "for a fork",
	api.BeforeCheck: "for the race's check", api.BeforeWrite: "before a file was put", api.BeforeLanding: "as it landed", api.BeforeRemoval: "before its removal",
}

func occasionText(c api.CheckpointCreated) string {
	if len(c.Turns) == 0 {
		return occasions[c.Reason]
	}
	turns := fmt.Sprint("turn ", c.Turns[0])
	if len(c.Turns) > 1 {
		turns = fmt.Sprintf("turns %d-%d", c.Turns[0], c.Turns[len(c.Turns)-1])
	}
	switch {
	case c.MidTurn:
		return occasions[c.Reason] + ", during " + turns
	case c.Overlaps:
		return "after " + turns + ", as the next began"
	case c.Reason == api.AfterTurn:
		return "after " + turns
	}
	return occasions[c.Reason] + ", after " + turns
}

func pathsText(paths []string) string {
	const shown = 5
	if len(paths) <= shown {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:shown], ", "), len(paths)-shown)
}
