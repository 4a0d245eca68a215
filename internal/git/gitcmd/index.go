package gitcmd

import (
	"context"
	"io/fs"
	"slices"
	"strings"
)

// The modes that git stores in trees and in the index.
const (
	RegularMode    = "100644"
	ExecutableMode = "100755"
	GitlinkMode    = "160000" // a submodule or a nested repository
	AbsentMode     = "000000" // in a diff, the side that lacks the path
)

// IsFileMode reports whether a mode describes a regular file, executable or not.
func IsFileMode(mode string) bool { return strings.HasPrefix(mode, "100") }

// FileMode returns the mode that git would store for a regular file.
func FileMode(info fs.FileInfo) string {
	if info.Mode()&0o100 != 0 {
		return ExecutableMode
	}
	return RegularMode
}

// IndexEntry returns the line for UpdateEntries that sets a path to an object.
func IndexEntry(mode, object, path string) string { return mode + " " + object + "\t" + path }

// UpdateEntries applies lines of `git update-index --index-info` to the index. With no entries it runs no command.
func UpdateEntries(ctx context.Context, runner Runner, entries []string) error {
	if len(entries) == 0 {
		return nil
	}
	return runner.WithStdin(entries, "\x00").Run(ctx, "update-index", "-z", "--index-info")
}

// UpdateIndex runs `git update-index` with the options on the paths. With no paths it runs no command.
func UpdateIndex(ctx context.Context, runner Runner, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})
	return runner.WithStdin(paths, "\x00").Run(ctx, args...)
}

// IndexEntriesBetween returns the entries for UpdateEntries that change the chosen paths from their state in one
// tree to their state in another.
func IndexEntriesBetween(ctx context.Context, runner Runner, from, to string, choose func(path, status string) bool) (entries []string, err error) {
	records, err := runner.Records(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to, "--")
	for _, change := range ParseRawDiff(records) {
		if choose(change.Path, change.Status) {
			entries = append(entries, IndexEntry(change.Mode, change.Object, change.Path))
		}
	}
	return entries, err
}
