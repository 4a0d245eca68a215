// Package web embeds the built browser workspace, which the core serves.
// The source is in src, starting at src/main.tsx, and "make generate" rebuilds dist.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var dist embed.FS

// Files returns the workspace's files, with index.html at the root.
func Files() fs.FS {
	files, err := fs.Sub(dist, "dist")
	if err != nil {
		panic(err) // only an invalid path fails, and this one is a constant
	}
	return files
}
