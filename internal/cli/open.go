package cli

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"
)

// address is the output of andon and andon serve.
type address struct {
	URL  string `json:"url"`
	Link string `json:"link,omitempty"` // signs one browser in; absent without a UI
}

func openCommand(a *app) *cobra.Command {
	var listen string
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "andon",
		Short: "Run coding agents side by side, each in its own git worktree",
		Long: `Andon runs coding agents side by side, each in its own git worktree.

With no command, it starts the core in the background if none is running, prints
a link, and opens the workspace on the repository that you are in. The link
signs one browser in, and is valid for 10 minutes.

The commands new, resume, race, beads and dispatch also start the core if
needed. A background core logs to core.log in the data folder. The previous
core's log is core.log.old.`,
		Example: `  andon
  andon new --agent claude "fix the flaky checkout test"
  andon inbox
  andon land 3f`,
		RunE: a.run(func(ctx context.Context, _ []string) error { return runOpen(ctx, a, listen, !noOpen) }),
	}
	addListenFlag(cmd, &listen)
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "print the link, and open no browser")
	return cmd
}

func runOpen(ctx context.Context, a *app, listen string, inBrowser bool) error {
	info, err := a.ensureCore(ctx, listen)
	if err != nil {
		return err
	}
	core, err := a.core.Core()
	if err != nil {
		return err
	}
	// Suggest a shutdown only for a local core, since a remote one can't be started again from here.
	if !coreIsRemote() && listen != "" && !strings.HasSuffix(listen, ":0") && core.URL != "http://"+listen {
		a.out.Notef("the core listens at %s\nto move it, run %s first; sessions go on", core.URL, a.commandHint("shutdown"))
	}
	baseURL := info.URL
	if coreIsRemote() {
		baseURL = core.URL // Use the URL that the user reaches it by, which may be a tunnel.
	}
	if !info.UI {
		hint := "for one, run " + a.commandHint("shutdown") + " and then " + a.commandHint()
		if coreIsRemote() {
			hint = "for one, its operator restarts it without --no-ui"
		}
		a.out.Notef("this core serves no workspace\n%s", hint)
		printAddress(a, address{URL: baseURL})
		return nil
	}
	var repo string // A remote core does not have this machine's folders.
	if !coreIsRemote() {
		repo = currentRepo(ctx)
		if repo == "" {
			a.out.Notef("this folder is not in a git repository\nrun %s in one, or give its path in the New session dialog", a.commandHint())
		}
	}
	link, err := signInLink(ctx, a, baseURL, repo)
	if err != nil {
		return err
	}
	printAddress(a, address{URL: baseURL, Link: link})
	if !inBrowser {
		return nil
	}
	// A link works only once, so give the browser its own and keep the printed one valid.
	link, err = signInLink(ctx, a, baseURL, repo)
	if err != nil {
		return err
	}
	if err := openBrowser(link); err != nil {
		a.out.Notef("%v\nopen the link yourself", err)
	}
	return nil
}

func signInLink(ctx context.Context, a *app, coreURL, repo string) (string, error) {
	code, err := a.core.NewSignInCode(ctx)
	link := coreURL + "/sessions"
	if repo != "" {
		link += "?" + url.Values{"repo": {repo}}.Encode()
	}
	return link + "#code=" + url.QueryEscape(code), err
}

func printAddress(a *app, at address) {
	switch {
	case a.json:
		a.out.PrintJSON(at)
	case at.Link == "":
		a.out.Printf("Andon is running at %s", at.URL)
	default:
		a.out.Printf("Andon is running. This link signs one browser in:")
		a.out.Printf("%s", at.Link)
	}
}

// currentRepo returns the top folder of the git repository that contains the current folder, or "" if there is none.
func currentRepo(ctx context.Context) string {
	top, err := exec.CommandContext(ctx, "git", "rev-parse", "--show-toplevel").Output()
	if err == nil {
		return strings.TrimSuffix(string(top), "\n")
	}
	// A folder that holds a bare repository and its worktrees is in no checkout.
	if _, err := os.Stat(".bare/HEAD"); err == nil || exec.CommandContext(ctx, "git", "rev-parse", "--git-dir").Run() == nil {
		return absolutePath(".")
	}
	return ""
}
