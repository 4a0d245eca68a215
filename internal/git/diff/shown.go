package diff

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

func shownFile(w git.Worktree) string { return filepath.Join(w.Scratch, "shown") }

// recordShown records where the diff that was last read starts. A request to land may identify the reviewed diff only
// by the tree at which it ends. With this record, the landing can also detect that the start of the diff has moved
// because the base changed.
func recordShown(ctx context.Context, w git.Worktree, runner gitcmd.Runner, c gitcmd.Range) {
	if strings.HasPrefix(fsutil.ReadLine(shownFile(w)), c.To+" "+c.From) {
		return
	}
	from, err := gitcmd.TreeOf(ctx, runner, c.From)
	if err == nil {
		err = os.WriteFile(shownFile(w), fmt.Appendln(nil, c.To, c.From, from), 0o600)
	}
	if err != nil {
		_ = os.Remove(shownFile(w)) // An outdated record would make a valid landing fail.
	}
}

// ShownStart returns the tree at which the diff that was last read started, if that diff ended at the given tree.
func ShownStart(w git.Worktree, tree string) (start string, ok bool) {
	shown := strings.Fields(fsutil.ReadLine(shownFile(w)))
	if len(shown) != 3 || shown[0] != tree {
		return "", false
	}
	return shown[2], true
}
