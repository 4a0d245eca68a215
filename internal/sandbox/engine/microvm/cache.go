package microvm

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// keptInCache is how many guests' disks the cache holds, and how many snapshots. A running machine has open what it needs.
const keptInCache = 3

func (m machine) cache() string { return filepath.Join(m.Cache, "microvm") }

// touch notes that a file in the cache is being used, and reports whether it is there.
func touch(path string) bool { return os.Chtimes(path, time.Time{}, time.Now()) == nil }

// makeRoom makes room for one more file that matches pattern, by removing those that were used longest ago.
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
	for _, file := range files[min(len(files), keptInCache-1):] {
		_ = os.Remove(filepath.Join(cache, file.Name())) // It only takes room.
	}
}
