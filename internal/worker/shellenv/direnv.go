package shellenv

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"strings"
)

// direnvState lists the variables by which direnv knows what it has loaded.
var direnvState = []string{"DIRENV_DIR", "DIRENV_FILE", "DIRENV_DIFF", "DIRENV_WATCHES"}

// maxDirenvDiff is larger than the environment of a process can be on any system.
const maxDirenvDiff = 4 << 20

// direnvDiff is the value of DIRENV_DIFF: the changed variables, before and after the .envrc ran.
type direnvDiff struct {
	Before Env `json:"p"`
	After  Env `json:"n"`
}

// undoForeignDirenv undoes an .envrc that does not apply to the project. It always removes direnv's own variables.
// Otherwise direnv's hook in the session's shell would unload everything, since the worktree is another folder.
func (e Env) undoForeignDirenv(project Project) {
	loaded := strings.TrimPrefix(e["DIRENV_DIR"], "-")
	if diff, err := parseDirenvDiff(e["DIRENV_DIFF"]); err == nil && !project.usesEnvrcIn(loaded) {
		for name := range diff.After {
			delete(e, name)
		}
		maps.Copy(e, diff.Before)
	}
	for _, name := range direnvState {
		delete(e, name)
	}
}

// usesEnvrcIn reports whether direnv would load this folder's .envrc for the project.
// direnv loads the nearest .envrc at or above the current folder.
func (p Project) usesEnvrcIn(loaded string) bool {
	loaded = resolved(loaded)
	for _, checkout := range p.Checkouts {
		dir := filepath.Join(resolved(checkout), p.Subdir)
		if _, inside := below(loaded, dir); !inside {
			continue
		}
		// With the setting load_dotenv, direnv may have loaded a .env file. So the nearest .envrc may
		// be further up, or may not exist.
		if len(nearestWith(dir, ".envrc")) <= len(loaded) {
			return true
		}
	}
	return false
}

func parseDirenvDiff(text string) (diff direnvDiff, err error) {
	packed, err := base64.URLEncoding.DecodeString(text)
	if err != nil {
		return diff, err
	}
	unpacked, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return diff, err
	}
	defer unpacked.Close()
	err = json.NewDecoder(io.LimitReader(unpacked, maxDirenvDiff)).Decode(&diff)
	return diff, err
}
