package land

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// truncationSuffix is at the end of a title that is only the beginning of a long prompt.
const truncationSuffix = "…"

// message returns the message of the commit that lands: the message in the request, or else the agent's own commit
// message. If the agent made several commits, the message is a title followed by a list of their subjects.
func (p *proposal) message(ctx context.Context) (string, error) {
	request := p.landing.Request
	if !request.DefaultMessage {
		return request.Message, nil
	}
	commits, err := p.agentCommits(ctx)
	if err != nil {
		return "", err
	}
	if len(commits) == 0 {
		return titleMessage(ctx, p.landing, p.Git, p.work.Start, p.files)
	}
	title, trailers, _ := strings.Cut(request.Message, "\n")
	if len(commits) == 1 {
		return withTrailers(commits[0].message, trailers), nil
	}
	var subjects []string
	for _, commit := range commits {
		subject, _, _ := strings.Cut(strings.TrimSpace(commit.message), "\n")
		subjects = append(subjects, subject)
	}
	if strings.HasSuffix(title, truncationSuffix) {
		title = subjects[0]
	}
	return withTrailers(title+"\n\n- "+strings.Join(subjects, "\n- "), trailers), nil
}

// agentCommits returns the unlanded commits that the agent wrote a message for, oldest first.
func (p *proposal) agentCommits(ctx context.Context) ([]sessionCommit, error) {
	commits, err := readSessionCommits(ctx, p.Git, p.work.Own, gitcmd.RevisionRange(p.work.Own, []string{p.target.tip}), "--no-merges")
	return slices.DeleteFunc(commits, func(commit sessionCommit) bool {
		return strings.TrimSpace(commit.message) == "" || slices.Contains(p.Ledger.Taken, commit.id)
	}), err
}

// titleMessage returns the message for changes that the agent did not commit. A title that was cut off is a poor
// subject, so the names of the changed files replace it.
func titleMessage(ctx context.Context, l Landing, runner gitcmd.Runner, from, to string) (string, error) {
	title, trailers, _ := strings.Cut(l.Request.Message, "\n")
	if !l.Request.DefaultMessage || !strings.HasSuffix(title, truncationSuffix) || from == "" {
		return l.Request.Message, nil
	}
	paths, err := gitcmd.ChangedPaths(ctx, runner, from, to)
	if len(paths) == 0 {
		return l.Request.Message, err
	}
	for i, name := range paths {
		paths[i] = strings.Join(strings.Fields(strutil.ValidUTF8(path.Base(name))), " ")
	}
	return withTrailers("Update "+strutil.Abbreviate(slices.Compact(paths)), trailers), err
}

func withTrailers(message, trailers string) string {
	message = strings.TrimSpace(message)
	trailers = strings.TrimSpace(trailers)
	if trailers == "" || slices.Contains(strings.Split(message, "\n"), trailers) {
		return message
	}
	return message + "\n\n" + trailers
}
