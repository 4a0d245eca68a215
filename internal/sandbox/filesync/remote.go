package filesync

import (
	"cmp"
	"encoding/gob"
	"io"
	"maps"
)

// remote is the worker's end of a stream to Serve.
type remote struct {
	*wire
	requests *gob.Encoder
	cloned   bool
}

func newRemote(stream io.ReadWriter, cloned bool) *remote {
	w := newWire(stream)
	return &remote{wire: w, requests: gob.NewEncoder(w.out), cloned: cloned}
}

// call sends a request and, if it is accepted, calls read to read the answer. What was read is valid only if call
// succeeds.
func (r *remote) call(req request, read func()) error {
	if r.err != nil {
		return r.err
	}
	req.Protocol = protocolVersion
	req.Cloned = r.cloned
	r.fail(r.requests.Encode(req))
	r.flush()
	accepted := r.flag()
	if accepted {
		read()
	}
	err := r.readError()
	if err == nil && !accepted {
		r.fail(errGarbled)
	}
	return cmp.Or(r.err, err)
}

func (r *remote) scan(a area, s scope, names []string, known table) (found table, filled bool, err error) {
	err = r.call(request{Verb: verbScan, Area: a, Scope: s, Names: names, Known: known.digests()}, func() {
		found = r.tableOver(known)
		filled = r.flag()
	})
	return found, filled, err
}

// lookUp adds the named files to found.
func (r *remote) lookUp(a area, names []string, found table) (filled bool, err error) {
	err = r.call(request{Verb: verbLookUp, Area: a, Names: names}, func() {
		maps.Copy(found, r.table())
		filled = r.flag()
	})
	return filled, err
}

func (r *remote) chooseIgnored(s scope) (kept, left table, err error) {
	err = r.call(request{Verb: verbChooseIgnored, Scope: s}, func() {
		kept = r.table()
		left = r.table()
	})
	return kept, left, err
}

// put sends changes, and returns the versions that the sandbox made, even if other changes failed.
func (r *remote) put(a area, from *folder, changes []change) (made table, err error) {
	err = r.call(request{Verb: verbPut, Area: a, Changes: changes}, func() {
		from.send(r.wire, changes)
		r.flush()
		made = r.table()
	})
	if r.err != nil {
		return nil, r.err
	}
	return made, err
}

func (r *remote) history(idSize int, knownIndex table) (refs, index table, filled bool, err error) {
	err = r.call(request{Verb: verbHistory, Area: areaGit, IDSize: idSize, Known: knownIndex.digests()}, func() {
		refs = r.table()
		index = r.tableOver(knownIndex)
		filled = r.flag()
	})
	return refs, index, filled, err
}

func (r *remote) objects() (files table, err error) {
	err = r.call(request{Verb: verbObjects, Area: areaGit}, func() { files = r.table() })
	return files, err
}

// move changes the clone's refs and index. It returns false if they no longer had the expected old values.
func (r *remote) move(idSize int, refs, staged []change) (moved bool, err error) {
	err = r.call(request{Verb: verbMove, Area: areaGit, IDSize: idSize, Changes: refs, Staged: staged}, func() { moved = r.flag() })
	return moved, err
}

func (r *remote) setFilled(a area) error {
	return r.call(request{Verb: verbSetFilled, Area: a}, func() {})
}
