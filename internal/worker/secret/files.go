package secret

import (
	"io/fs"
	"os"
	"path"

	"github.com/andon/andon/internal/lib/copylist"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// maxFileSize is far larger than any real file of settings or keys.
const maxFileSize = 256 << 10

var (
	envFileName    = lazyregexp.New(`(?i)^\.env|\.env$|\.env\.|^\.dev\.vars|^\.flaskenv$`)
	secretFileName = lazyregexp.New(`(?i)secret|credential|token|passw|local|^id_|rc$|\.(pem|key|tfvars)$`)
)

// InCopies returns the secrets in the files that a repo's `copy` entries name in any of these checkouts.
func InCopies(checkouts, entries []string) []string {
	found := set{}
	for _, checkout := range checkouts {
		root, err := os.OpenRoot(checkout)
		if err != nil {
			continue // Then nothing was copied from it.
		}
		for _, entry := range entries {
			for _, name := range copylist.Match(root.FS(), entry) {
				found.addTree(root.FS(), name)
			}
		}
		root.Close()
	}
	return found.list()
}

// addTree adds the secrets in a file or a folder. A folder may have thousands of files,
// so in a folder it reads only those whose names suggest secrets.
func (s set) addTree(files fs.FS, top string) {
	// Errors are ignored, because a file that can't be read can't be copied either.
	_ = fs.WalkDir(files, top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			if copylist.IsForeign(files, name) {
				return fs.SkipDir
			}
		case envFileName().MatchString(path.Base(name)):
			s.addEnvFile(readSmall(files, name))
		case name == top || secretFileName().MatchString(name):
			s.addOtherFile(readSmall(files, name))
		}
		return nil
	})
}

// readSmall returns a file's text, or "" for anything but a small regular file.
func readSmall(files fs.FS, name string) string {
	info, err := fs.Stat(files, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return ""
	}
	text, _ := fs.ReadFile(files, name)
	return string(text)
}
