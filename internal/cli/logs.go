package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/attach"
	"github.com/andon/andon/internal/cli/console"
	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/cli/resolve"
)

type logsOptions struct {
	query     api.EventQuery
	follow    bool
	tail      int
	recording api.RecordingFormat
}

func logsCommand(a *app) *cobra.Command {
	var o logsOptions
	cmd := &cobra.Command{
		Use:   "logs [ID]",
		Short: "Print a session's events, or its terminal's recording",
		Long: `Print a session's events, or with no ID those of every session. A removed
session's events are still available under its full id. --follow continues
through a restart of the core.

With --recording, print the terminal's output instead. The raw format is the
exact bytes for a pipe or a file, and is filtered as for andon attach on a
terminal. The asciicast format adds times and sizes, for asciinema play.`,
		Example: `  andon logs --follow --type session.ended
  andon logs 3f --search checkout
  andon logs 3f --recording asciicast > session.cast`,
		Args:              maxArgs(1),
		ValidArgsFunction: a.completeID,
		RunE:              a.run(func(ctx context.Context, args []string) error { return runLogs(ctx, a, o, args) }),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&o.follow, "follow", "f", false, "keep printing events as they happen")
	flags.IntVarP(&o.tail, "tail", "n", 0, "start with only the last `N` events, up to 1000")
	flags.StringSliceVar(&o.query.Types, "type", nil, "only these `types`, such as session.ended, or nouns, such as message")
	flags.StringVar(&o.query.Text, "search", "", "only events with this `text`, in any letter case")
	flags.StringVar((*string)(&o.recording), "recording", "", "print the terminal's output in this `format`: raw or asciicast")
	for _, other := range []string{"follow", "tail", "type", "search"} {
		cmd.MarkFlagsMutuallyExclusive("recording", other)
	}
	return cmd
}

func runLogs(ctx context.Context, a *app, o logsOptions, args []string) (err error) {
	switch {
	case o.tail < 0 || o.tail > api.MaxPage:
		return usageError("--tail takes a number from 1 to %d", api.MaxPage)
	case !slices.Contains([]api.RecordingFormat{"", api.RawBytes, api.Asciicast}, o.recording):
		return usageError("%q is not a recording format: use raw or asciicast", o.recording)
	case o.recording != "" && len(args) == 0:
		return usageError("--recording needs a session's id")
	case o.recording == api.RawBytes && a.json:
		return usageError("a raw recording is not JSON: use --recording asciicast, whose lines are")
	}
	if err := a.connect(); err != nil {
		return err
	}
	if len(args) > 0 {
		o.query.SessionID, err = resolve.LoggedSessionID(ctx, a.core, args[0])
		if err != nil {
			return err
		}
	}
	if o.recording != "" {
		return printRecording(ctx, a, o.query.SessionID, o.recording)
	}
	return printEvents(ctx, a, o)
}

func printEvents(ctx context.Context, a *app, o logsOptions) error {
	query := o.query
	var printed int
	var err error
	if o.tail > 0 {
		printed, err = printLastEvents(ctx, a, &query, o.tail)
	} else {
		printed, err = printAllEvents(ctx, a, &query)
	}
	if err != nil {
		return err
	}
	if !o.follow {
		if printed == 0 && !a.json {
			a.out.Notef("no event matches")
		}
		return nil
	}
	for event, err := range a.core.Subscribe(ctx, query) {
		if err != nil || a.out.Err() != nil {
			return err
		}
		printEvent(a, event)
	}
	return nil
}

// printLastEvents prints the last matching events, moves the query's cursor past them, and returns their number.
func printLastEvents(ctx context.Context, a *app, query *api.EventQuery, limit int) (int, error) {
	last := *query
	last.Reverse = true
	last.Limit = limit
	page, err := a.core.ReadEvents(ctx, last)
	if err != nil {
		return 0, err
	}
	for _, event := range slices.Backward(page.Events) {
		printEvent(a, event)
		query.Cursor = event.Cursor
	}
	return len(page.Events), nil
}

// printAllEvents is like printLastEvents with no limit.
func printAllEvents(ctx context.Context, a *app, query *api.EventQuery) (int, error) {
	printed := 0
	for {
		page, err := a.core.ReadEvents(ctx, *query)
		if err != nil {
			return printed, err
		}
		for _, event := range page.Events {
			printEvent(a, event)
		}
		printed += len(page.Events)
		query.Cursor = page.Cursor
		if !page.More {
			return printed, nil
		}
	}
}

func printEvent(a *app, event api.Event) {
	if a.json {
		a.out.PrintJSON(event)
		return
	}
	line := fmt.Sprintf("%s  %-8s  %-18s  %s", render.Time(event.Time), event.SessionID, event.Type, render.EventSummary(event))
	a.out.Printf("%s", strings.TrimRight(line, " "))
}

func printRecording(ctx context.Context, a *app, id string, format api.RecordingFormat) error {
	recording, err := a.core.Recording(ctx, id, format)
	if err != nil {
		return err
	}
	defer recording.Close()
	if recording.Truncated {
		defer a.out.Notef("the start of this recording was dropped\nto keep more in later sessions, raise recording_limit_mib in the worker's config")
	}
	if format == api.RawBytes && console.IsTerminal(os.Stdout) {
		return attach.Replay(a.out.Stdout(), recording)
	}
	_, err = io.Copy(a.out.Stdout(), recording)
	return err
}
