package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

const allowSecretsHint = "to land them anyway, add --allow-secret FILE for each, with its path as listed"

// previewLanding prints what a landing would change. It fails if the work could not land.
func previewLanding(ctx context.Context, a *app, prefix string, request api.NewLanding) error {
	session, err := a.findSession(ctx, prefix)
	if err != nil {
		return err
	}
	a.out.ShowProgress("merging the work in memory")
	preview, err := a.core.PreviewLandingOf(ctx, session.ID, request)
	if err != nil {
		return err
	}
	if a.json {
		a.out.PrintJSON(preview)
	} else if preview.Refusal == nil {
		printPreview(a, preview, request.Message)
	}
	if refusal := preview.Refusal; refusal != nil {
		lines := []string{"it would not land: " + render.LandFailure(refusal.Reason, preview.Into), refusal.Output}
		return api.Failure(codeLandingFailed, "%s", strings.Join(append(lines, refusal.Paths...), "\n"))
	}
	return nil
}

func printPreview(a *app, preview api.LandingPreview, message string) {
	a.out.Printf("would land on %s:", preview.Into)
	for line := range strings.SplitSeq(cmp.Or(message, preview.Message), "\n") {
		a.out.Printf("    %s", line)
	}
	printStat(a, preview.Diff)
	if len(preview.Secrets) > 0 {
		a.out.Printf("new files that look like secrets: %s", strings.Join(preview.Secrets, ", "))
		a.out.Printf("%s", allowSecretsHint)
	}
	if preview.Token != "" {
		a.out.Printf("to land exactly this, add --preview %s", preview.Token)
	}
}
