package shellenv

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
)

// miseState lists the variables by which mise knows what it has loaded.
var miseState = []string{"__MISE_DIFF", "__MISE_SESSION", "__MISE_ORIG_PATH"}

// miseFolders are the folders that can be between a mise config and the folder that it applies to.
var miseFolders = []string{"conf.d", "mise", ".mise", ".config"}

// maxMiseRecord is larger than the environment of a process can be on any system.
const maxMiseRecord = 4 << 20

// miseDiff is the value of __MISE_DIFF: the changed variables, before and after, and the folders added to PATH.
type miseDiff struct {
	Before map[string]string `msgpack:"old"`
	After  map[string]string `msgpack:"new"`
	Path   []string          `msgpack:"path"`
}

// miseSession is the value of __MISE_SESSION.
type miseSession struct {
	Dir     string   `msgpack:"dir"`
	Configs []string `msgpack:"loaded_configs"`
}

// undoForeignMise undoes what mise set, if it loaded a config that does not apply to the project.
func (e Env) undoForeignMise(project Project) {
	var diff miseDiff
	var session miseSession
	if err := parseMiseRecord(e["__MISE_DIFF"], &diff); err != nil {
		return
	}
	if err := parseMiseRecord(e["__MISE_SESSION"], &session); err != nil {
		return
	}
	foreign, shared := e.readMiseConfigs(session, project)
	if len(foreign) == 0 {
		return
	}
	for name, value := range diff.After {
		// The record does not say which config set a variable, so guess from which configs mention its name.
		mentions := func(config string) bool { return strings.Contains(config, name) }
		isShared := slices.ContainsFunc(shared, mentions) && !slices.ContainsFunc(foreign, mentions)
		if name == "PATH" || e[name] != value || isShared {
			continue
		}
		delete(e, name)
		if before, found := diff.Before[name]; found {
			e[name] = before
		}
	}
	// mise's tools move to the end of PATH. They are not removed, because they include the user's global tools, and
	// the agent may be one of those.
	rest := slices.DeleteFunc(e.list("PATH"), func(dir string) bool { return slices.Contains(diff.Path, dir) })
	e.setList("PATH", slices.Concat(rest, diff.Path))
	for _, name := range miseState {
		delete(e, name)
	}
}

// readMiseConfigs returns the texts of the loaded configs. The foreign configs belong to another project, and the
// shared ones apply to this project too.
func (e Env) readMiseConfigs(session miseSession, project Project) (foreign, shared []string) {
	for _, path := range session.Configs {
		dir := filepath.Dir(path)
		for slices.Contains(miseFolders, filepath.Base(dir)) {
			dir = filepath.Dir(dir)
		}
		_, isLocal := below(resolved(dir), resolved(session.Dir)) // Any other config is global, for the user or the system.
		if isLocal && !e.containsHome(dir) && !project.isWithin(dir) && !project.contains(dir) {
			foreign = append(foreign, readConfig(path))
		} else {
			shared = append(shared, readConfig(path))
		}
	}
	return foreign, shared
}

func parseMiseRecord(text string, record any) error {
	packed, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		return err
	}
	unpacked, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	defer unpacked.Close()
	return msgpack.NewDecoder(io.LimitReader(unpacked, maxMiseRecord)).Decode(record)
}
