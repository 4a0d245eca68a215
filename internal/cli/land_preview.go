package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/andon/andon/api"
)

const allowSecretsHint = "to land them anyway, add --allow-secret FILE for each, with its path as listed"

// previewLanding prints what a landing would change. It fails if the work could not land.
func (a *app) previewLanding(ctx context.Context, prefix string, request api.NewLanding) error {
	session, err := a.find(ctx, prefix)
	if err != nil {
		return err
	}
	a.progress.show("merging the work in memory")
	preview, err := a.core.PreviewLandingOf(ctx, session.ID, request)
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(preview)
	} else if preview.Refusal == nil {
		a.printPreview(preview, request.Message)
	}
	if refusal := preview.Refusal; refusal != nil {
		lines := []string{"it would not land: " + landFailureText(refusal.Reason, preview.Into), refusal.Output}
		return errors.New(strings.Join(append(lines, refusal.Paths...), "\n"))
	}
	return nil
}

func (a *app) printPreview(preview api.LandingPreview, message string) {
	a.printf("would land on %s:", preview.Into)
	for line := range strings.SplitSeq(cmp.Or(message, preview.Message), "\n") {
		a.printf("    %s", line)
	}
	a.printStat(preview.Diff)
	if len(preview.Secrets) > 0 {
		a.printf("new files that look like secrets: %s", strings.Join(preview.Secrets, ", "))
		a.printf("%s", allowSecretsHint)
	}
	if preview.Token != "" {
		a.printf("to land exactly this, add --preview %s", preview.Token)
	}
}
