package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/markdown"
	"github.com/andon/andon/internal/cli/resolve"
)

type exporter func(ctx context.Context, a *app, id string, to io.Writer) error

// exporters has the exporter of each format, by the format's name and by its file extension.
var exporters = map[string]exporter{
	"asciicast": exportTerminal,
	"cast":      exportTerminal,
	"markdown":  exportConversation,
	"md":        exportConversation,
	"jsonl":     exportEvents,
}

func exportCommand(a *app) *cobra.Command {
	var format, file string
	cmd := &cobra.Command{
		Use:   "export ID",
		Short: "Export a session's terminal, conversation or events",
		Long: `Export a session's terminal as asciicast v2, its conversation as Markdown, or
its events as JSON Lines. Without --format, the file's extension (.cast, .md or
.jsonl) chooses the format. The default is asciicast.`,
		Example: `  andon export 3f -o session.cast && asciinema play session.cast
  andon export 3f --format markdown
  andon export 3f --format jsonl | jq .type`,
		Args:              exactArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
		RunE:              a.run(func(ctx context.Context, args []string) error { return runExport(ctx, a, args[0], format, file) }),
	}
	cmd.Flags().StringVar(&format, "format", "", "the `format`: asciicast, markdown or jsonl")
	cmd.Flags().StringVarP(&file, "output", "o", "", "write to this `file` instead of stdout")
	completeFlag(cmd, "format", completeChoices("asciicast", "markdown", "jsonl"))
	return cmd
}

func runExport(ctx context.Context, a *app, prefix, format, file string) error {
	if extension := strings.TrimPrefix(filepath.Ext(file), "."); format == "" && exporters[extension] != nil {
		format = extension
	} else if format == "" && a.json {
		format = "jsonl"
	}
	write := exporters[cmp.Or(format, "asciicast")]
	if write == nil {
		return usageError("%q is not a format: use asciicast, markdown or jsonl", format)
	}
	if err := a.connect(); err != nil {
		return err
	}
	id, err := resolve.LoggedSessionID(ctx, a.core, prefix)
	if err != nil {
		return err
	}
	buffered := func(to io.Writer) error {
		buffer := bufio.NewWriter(to)
		return cmp.Or(write(ctx, a, id, buffer), buffer.Flush())
	}
	if file == "" || file == "-" {
		return buffered(a.out.Stdout())
	}
	return writeAtomically(file, buffered)
}

// writeAtomically replaces a file only if all of the new content could be written.
func writeAtomically(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		// A link, a pipe or a device is written through, never replaced.
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return api.Failure(codeWriteFailed, "can't write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	if err := write(file); err != nil {
		return errors.Join(err, file.Cleanup())
	}
	return errors.Join(file.CloseAtomicallyReplace(), file.Cleanup())
}

// exportTerminal copies the asciicast. Its markers say where output is missing, so they are also printed on
// stderr.
func exportTerminal(ctx context.Context, a *app, id string, to io.Writer) error {
	recording, err := a.core.Recording(ctx, id, api.Asciicast)
	if err != nil {
		return err
	}
	defer recording.Close()
	lines := bufio.NewReader(io.TeeReader(recording, to))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if at, text, ok := parseCastMarker(line); ok {
			a.out.Notef("at %s: %s", at, text)
		}
	}
}

// parseCastMarker returns the time and the label of an asciicast line, if it is a marker.
func parseCastMarker(line []byte) (at time.Duration, text string, ok bool) {
	if !bytes.Contains(line, []byte(`,"m",`)) {
		return 0, "", false
	}
	var seconds float64
	var kind string
	err := json.Unmarshal(line, &[]any{&seconds, &kind, &text})
	return time.Duration(seconds) * time.Second, text, err == nil && kind == "m"
}

func exportEvents(ctx context.Context, a *app, id string, to io.Writer) error {
	lines := json.NewEncoder(to)
	lines.SetEscapeHTML(false)
	return forEachEvent(ctx, a, api.EventQuery{SessionID: id}, func(event api.Event) error { return lines.Encode(event) })
}

func forEachEvent(ctx context.Context, a *app, query api.EventQuery, visit func(api.Event) error) error {
	for {
		page, err := a.core.ReadEvents(ctx, query)
		if err != nil {
			return err
		}
		for _, event := range page.Events {
			if err := visit(event); err != nil {
				return err
			}
		}
		query.Cursor = page.Cursor
		if !page.More {
			return nil
		}
	}
}

func exportConversation(ctx context.Context, a *app, id string, to io.Writer) error {
	transcript := markdown.NewTranscript(to)
	if err := forEachEvent(ctx, a, api.EventQuery{SessionID: id, Types: markdown.EventTypes()}, transcript.Add); err != nil {
		return err
	}
	return transcript.Finish()
}
