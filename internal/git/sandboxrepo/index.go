package sandboxrepo

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git/internal/fsutil"
)

// IndexEntry is one entry of a git index.
type IndexEntry struct {
	Path, ID string
	Mode     uint32
	Stage    int
	Skipped  bool // left out by a sparse checkout
}

// IndexStamp returns a value that changes whenever the index does. It returns "" if the index was written too recently
// for the value to be reliable.
func (r Repo) IndexStamp() string {
	if id, settled := fsutil.Fingerprint(filepath.Join(r.gitDir, "index")); settled {
		return id
	}
	return ""
}

// Index returns the entries of the checkout's index.
func (r Repo) Index(ctx context.Context) (entries []IndexEntry, err error) {
	records, err := r.git.Records(ctx, "ls-files", "-z", "--stage", "-t")
	if err != nil {
		return nil, err
	}
	for _, record := range records { // TAG MODE OBJECT STAGE \t PATH
		head, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head)
		mode, modeErr := strconv.ParseUint(fields[1], 8, 32)
		stage, stageErr := strconv.Atoi(fields[3])
		err = cmp.Or(err, modeErr, stageErr)
		entries = append(entries, IndexEntry{Path: path, ID: fields[2], Mode: uint32(mode), Stage: stage, Skipped: fields[0] == "S"})
	}
	return entries, err
}

// Stage replaces all the entries that the checkout's index has for the paths.
func (r Repo) Stage(ctx context.Context, paths []string, entries []IndexEntry) error {
	var lines []string
	for _, path := range paths {
		lines = append(lines, "0 "+strings.Repeat("0", r.IDLength())+"\t"+path)
	}
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%o %s %d\t%s", e.Mode, e.ID, e.Stage, e.Path))
	}
	return r.git.WithStdin(lines, "\x00").Run(ctx, "update-index", "-z", "--index-info")
}
