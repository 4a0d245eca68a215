package gitcmd

import (
	"context"
	"io/fs"
	"slices"
	"strings"
)

func UpdateEntries(ctx context.Context, runner Runner, entries []string) error {
	if len(entries) == 0 {
		return nil
	}
	return runner.WithStdin(entries, "\x00").Run(ctx, "update-index", "-z", "--index-info")
}

const GitlinkMode = "160000"

func UpdateIndex(ctx context.Context, runner Runner, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := append(append([]string{"update-index"}, options...), "-z", "--stdin")
	return runner.WithStdin(paths, "\x00").Run(ctx, args...)
}

func FileMode(info fs.FileInfo) string {
	if info.Mode()&0o100 != 0 {
		return "100755"
	}
	return "100644"
}

// IndexEntriesBetween returns the input for `update-index --index-info` that takes the chosen paths from one tree to another.
func IndexEntriesBetween(ctx context.Context, runner Runner, from, to string, choose func(path, letter string) bool) (entries []string, err error) {
	records, err := runner.Records(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to, "--")
	for pair := range slices.Chunk(records, 2) {
		fields := strings.Fields(pair[0]) // :MODE MODE OBJECT OBJECT LETTER
		if len(pair) == 2 && len(fields) == 5 && choose(pair[1], fields[4]) {
			entries = append(entries, fields[1]+" "+fields[3]+"\t"+pair[1])
		}
	}
	return entries, err
}
