package microvm

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// maxCachedFiles is how many guest disks the cache holds, and also how many snapshots. Evicting one is safe, because
// a running machine has its files open.
const maxCachedFiles = 3

func (m machine) cache() string { return filepath.Join(m.Cache, "microvm") }

// touch marks a file in the cache as recently used, and reports whether it exists.
func touch(path string) bool { return os.Chtimes(path, time.Time{}, time.Now()) == nil }

// makeRoom makes room for one more file that matches pattern, by removing the least recently used.
func makeRoom(cache, pattern string) {
	entries, _ := os.ReadDir(cache)
	var files []os.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		if matches, _ := filepath.Match(pattern, entry.Name()); matches && err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(len(files), maxCachedFiles-1):] {
		_ = os.Remove(filepath.Join(cache, file.Name())) // A file that stays only takes up space.
	}
}
