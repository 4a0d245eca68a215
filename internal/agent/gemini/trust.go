package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/environ"
)

const trustFileVariable = "GEMINI_CLI_TRUSTED_FOLDERS_PATH"

// The levels of trust that Gemini's rules can give a folder.
const (
	trustFolder = "TRUST_FOLDER"
	trustParent = "TRUST_PARENT"
	doNotTrust  = "DO_NOT_TRUST"
)

// inheritTrust returns an environment in which Gemini trusts the worktree only if it trusts the user's checkout.
// Gemini gets a copy of the user's rules with one rule added, so that the user's own file is not changed.
func inheritTrust(c *agent.Controller, env []string) ([]string, error) {
	if c.UserDir == "" {
		return env, nil
	}
	home := cmp.Or(environ.Get(env, "GEMINI_CLI_HOME"), environ.Get(env, "HOME"))
	rules, err := readTrustRules(cmp.Or(environ.Get(env, trustFileVariable), filepath.Join(home, ".gemini", "trustedFolders.json")))
	if err != nil {
		return env, nil //nolint:nilerr // Gemini reports a broken file itself.
	}
	level := doNotTrust
	if isTrusted(rules, c.UserDir) {
		level = trustFolder
	}
	rules[c.Dir] = level
	data, err := json.Marshal(rules)
	if err != nil {
		return nil, err
	}
	file, err := c.Files.WriteToHome("trustedFolders.json", data)
	return append(env, trustFileVariable+"="+file), err
}

func readTrustRules(file string) (map[string]string, error) {
	rules := map[string]string{}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return rules, nil
	}
	if err == nil {
		data, err = hujson.Standardize(data)
	}
	if err == nil {
		err = json.Unmarshal(data, &rules)
	}
	if err == nil && rules == nil {
		err = errors.New("it is not an object")
	}
	return rules, err
}

// isTrusted decides as Gemini does whether a folder is trusted: of the rules that cover it, the one with the longest path wins.
func isTrusted(rules map[string]string, folder string) (trusted bool) {
	longest := -1
	for path, level := range rules {
		covered := path
		if level == trustParent {
			covered = filepath.Dir(path)
		}
		relative, err := filepath.Rel(realPath(covered), realPath(folder))
		if err != nil || !filepath.IsLocal(relative) || len(path) < longest {
			continue
		}
		trusts := level == trustFolder || level == trustParent
		trusted = trusts && (trusted || len(path) > longest) // If rules of the same length disagree, the folder is not trusted.
		longest = len(path)
	}
	return trusted
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
