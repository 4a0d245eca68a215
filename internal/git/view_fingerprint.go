package git

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// fingerprint is a file's stat data. If it is settled, any later write will change it.
func fingerprint(path string) (id string, settled bool) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return "", errors.Is(err, unix.ENOENT)
	}
	// Two writes within one tick of the file system's clock get the same time.
	tick := 50 * time.Millisecond
	if stat.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	// A folder here is a repository, whose commit can change unseen.
	settled = stat.Mode&unix.S_IFMT != unix.S_IFDIR && time.Since(time.Unix(stat.Ctim.Unix())) > tick
	return fmt.Sprint(stat.Ino, stat.Mode, stat.Size, stat.Mtim, stat.Ctim), settled
}

// fingerprintChanges stands for the files that differ from the index. It is empty if one is not settled.
func (v *view) fingerprintChanges(st status) string {
	digest := sha256.New()
	for _, file := range st.files {
		if file.Worktree == " " {
			continue
		}
		id, settled := fingerprint(filepath.Join(v.top, file.Path))
		if !settled {
			return ""
		}
		fmt.Fprintf(digest, "%q %s\n", file, id)
	}
	return string(digest.Sum(nil))
}

// treeHas reports whether the tree was made from just these changes.
func (v *view) treeHas(changes string) bool {
	return v.overlay != nil && changes != "" && changes == v.treeChanges
}
