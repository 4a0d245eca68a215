package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"github.com/andon/andon/internal/lib/environ"
)

const geminiTrustVariable = "GEMINI_CLI_TRUSTED_FOLDERS_PATH"

// The levels of Gemini's rules for folders.
const (
	trustFolder = "TRUST_FOLDER"
	trustParent = "TRUST_PARENT"
	doNotTrust  = "DO_NOT_TRUST"
)

// mirrorGeminiTrust has Gemini trust the worktree exactly if it trusts the user's checkout. It
// gets a copy of the user's rules with one more, so their own file and settings stay as they are.
func (d *driver) mirrorGeminiTrust(env []string) ([]string, error) {
	if d.desk.UserDir == "" {
		return env, nil
	}
	home := cmp.Or(environ.Get(env, "GEMINI_CLI_HOME"), environ.Get(env, "HOME"))
	rules, err := readGeminiTrust(cmp.Or(environ.Get(env, geminiTrustVariable), filepath.Join(home, ".gemini", "trustedFolders.json")))
	if err != nil {
		return env, nil //nolint:nilerr // Gemini reports a broken file itself.
	}
	level := doNotTrust
	if geminiTrusts(rules, d.desk.UserDir) {
		level = trustFolder
	}
	rules[d.desk.Dir] = level
	data, err := json.Marshal(rules)
	if err != nil {
		return nil, err
	}
	file, err := d.desk.Provide("trustedFolders.json", data)
	return append(env, geminiTrustVariable+"="+file), err
}

func readGeminiTrust(file string) (map[string]string, error) {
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

// geminiTrusts judges a folder as Gemini does: of the rules that cover it, the one with the longest path wins.
func geminiTrusts(rules map[string]string, folder string) (trusted bool) {
	longest := -1
	for path, level := range rules {
		covered := path
		if level == trustParent {
			covered = filepath.Dir(path)
		}
		within, err := filepath.Rel(realPath(covered), realPath(folder))
		if err != nil || !filepath.IsLocal(within) || len(path) < longest {
			continue
		}
		trusts := level == trustFolder || level == trustParent
		trusted = trusts && (trusted || len(path) > longest) // A tie goes to distrust.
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
