package filesync

import (
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// cachedSums has the sumCache of each folder that this process has served.
var cachedSums sync.Map

// Serve answers the requests on one stream, inside the sandbox. It calls syncDisk before it ends each answer.
// In a sandbox that can lose its last writes, syncDisk must make them durable, or an older file would later look
// like a change.
func Serve(stream io.ReadWriter, work, home string, syncDisk func()) error {
	w := newWire(stream)
	requests := gob.NewDecoder(w.in)
	for w.err == nil {
		var req request
		err := requests.Decode(&req)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		dirs := map[area]string{areaWork: work, areaHome: home, areaGit: filepath.Join(work, ".git")}
		err = answer(w, req, dirs[req.Area])
		syncDisk()
		w.putError(err)
		w.flush()
	}
	return w.err
}

// answer always writes the whole answer for its verb, so that an error can follow at a known place.
func answer(w *wire, req request, dir string) error {
	s, err := openServed(req, dir)
	w.putFlag(err == nil)
	if err != nil {
		return err
	}
	defer s.close()
	switch req.Verb {
	case verbScan:
		found, _, err := s.scan(req.Scope)
		s.lookUp(req.Names, found)
		cachedSums.Store(dir, s.nextSums)
		w.putDelta(found.deltaFrom(req.Known))
		w.putFlag(s.isFilled())
		return err
	case verbLookUp:
		found := table{}
		s.lookUp(req.Names, found)
		w.putTable(found)
		w.putFlag(s.isFilled())
	case verbChooseIgnored:
		_, ignored, scanErr := s.scan(req.Scope)
		kept, left, err := s.chooseIgnored(ignored)
		w.putTable(kept)
		w.putTable(left)
		return errors.Join(scanErr, err)
	case verbGet:
		s.send(w, req.Changes)
	case verbPut:
		w.flush() // Send the flag now: the worker waits for it before it sends the files.
		made, err := s.receiveAll(w, req.Changes)
		w.putTable(made)
		return err
	case verbSetFilled:
		return os.WriteFile(s.filledFile, []byte("Andon keeps this folder and its copy outside the sandbox the same.\n"), 0o600)
	default:
		return answerForClone(w, req, clone{dir, req.IDSize}, s.isFilled())
	}
	return nil
}

func answerForClone(w *wire, req request, c clone, filled bool) error {
	switch req.Verb {
	case verbHistory:
		// Read the refs first. git writes the index before it moves the branch, so this order never shows a commit as
		// undone.
		w.putTable(c.refs())
		x, err := c.index()
		if err != nil && !filled {
			// The first copy into the clone is not complete, so the unreadable index holds none of the agent's work.
			// Delete it, so that the worker sends the whole index again.
			err = os.Remove(filepath.Join(c.dir, "index"))
		}
		if err == nil {
			w.putDelta(x.table().deltaFrom(req.Known))
		} else {
			w.putDelta(delta{}) // An unreadable index counts as unchanged, so that commits are still copied.
		}
		w.putFlag(filled)
	case verbObjects:
		w.putTable(c.objects())
	case verbMove:
		err := c.move(req.Changes, req.Staged)
		w.putFlag(err == nil)
		if !errors.Is(err, errChanged) {
			return err
		}
	}
	return nil
}

// servedFolder is a folder in the sandbox.
type servedFolder struct {
	*folder
	// filledFile is the path of a file that is written once the first copy into the folder is complete. It
	// distinguishes a folder whose files were deleted from one that started empty.
	filledFile string
}

func openServed(req request, dir string) (servedFolder, error) {
	if req.Protocol != protocolVersion {
		return servedFolder{}, fmt.Errorf("the andon program in the sandbox uses version %d of the file sync protocol, but the worker uses version %d: use the worker's release as guest in the runtime's config, or in the image", protocolVersion, req.Protocol)
	}
	// In a clone, Andon's own files go in .git, where git does not list them as changes.
	own := dir
	if req.Cloned && req.Area == areaWork {
		own = filepath.Join(dir, ".git")
	}
	if err := os.MkdirAll(own, 0o755); err != nil {
		return servedFolder{}, err
	}
	loaded, _ := cachedSums.Load(dir)
	known, _ := loaded.(sumCache)
	f, err := openFolder(context.Background(), dir, filepath.Join(own, ownPrefix+"-"+rand.Text()), known)
	return servedFolder{f, filepath.Join(own, fmt.Sprint(ownPrefix, req.Area))}, err
}

// isFilled reports whether the first copy into the folder is complete. An empty file is a write that did not finish.
func (s servedFolder) isFilled() bool {
	info, err := os.Stat(s.filledFile)
	return err == nil && info.Size() > 0
}
