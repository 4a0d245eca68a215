package filesync

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
)

// entry is one version of a file, a ref or an entry of git's index.
type entry struct {
	Mode uint32
	Size int64
	Sum  string
}

// absent is the version of something that does not exist.
var absent entry

// The kinds of file, numbered as by git and stat.
const (
	kindMask       = 0o170000
	kindFolder     = 0o040000
	kindFile       = 0o100000
	kindLink       = 0o120000
	kindUnreadable = 0o010000 // the file exists, but is unreadable or too large
)

func (e entry) kind() uint32 { return e.Mode & kindMask }

// table maps names to versions.
type table map[string]entry

func (t table) set(name string, e entry) {
	if e == absent {
		delete(t, name)
	} else {
		t[name] = e
	}
}

func (t table) names() []string { return slices.Sorted(maps.Keys(t)) }

// lacking returns the sorted names that the other tables have and t does not.
func (t table) lacking(others ...table) []string {
	found := table{}
	for _, other := range others {
		for name, e := range other {
			if _, has := t[name]; !has {
				found[name] = e
			}
		}
	}
	return found.names()
}

// differences returns the entries that would make old equal to t. A deletion is an absent entry.
func differences(t, old table) table {
	changed := table{}
	shared := 0
	for name, e := range t {
		was, had := old[name]
		if e != was {
			changed[name] = e
		}
		if had {
			shared++
		}
	}
	if shared < len(old) {
		for _, name := range t.lacking(old) {
			changed[name] = absent
		}
	}
	return changed
}

// reconcile returns the versions to copy in and out. base holds the versions on which both sides
// last agreed. Where both sides have made the same change, reconcile updates base, and returns
// true for agreed. If they changed a name in different ways, the sandbox's version wins, because
// an agent is working on it. A deletion never wins over a change.
func reconcile(base, onWorker, inSandbox table) (in, out table, agreed bool) {
	in, out = table{}, table{}
	changed := differences(onWorker, base)
	maps.Copy(changed, differences(inSandbox, base))
	for name := range changed {
		switch was, ours, theirs := base[name], onWorker[name], inSandbox[name]; {
		case ours.kind() == kindUnreadable || theirs.kind() == kindUnreadable:
		case ours == theirs:
			base.set(name, ours)
			agreed = true
		case theirs == was, theirs == absent && ours != was:
			in[name] = ours
		default:
			out[name] = theirs
		}
	}
	return in, out, agreed
}

// Tables are compared in buckets, so that only the buckets that differ are sent, and the sandbox does not have to
// remember what it sent before.
const buckets = 256

const digestSize = 16

// digests holds one digest for each bucket.
type digests []byte

func (d digests) of(bucket byte) []byte { return d[int(bucket)*digestSize:][:digestSize] }

func bucketOf(name string) byte { return byte(crc32.ChecksumIEEE([]byte(name))) }

func (t table) digests() digests {
	all := make(digests, buckets*digestSize)
	var line []byte
	for name, e := range t {
		line = binary.BigEndian.AppendUint32(line[:0], e.Mode)
		line = append(append(append(line, e.Sum...), 0), name...)
		sum := sha256.Sum256(line)
		bucket := all.of(bucketOf(name))
		subtle.XORBytes(bucket, bucket, sum[:len(bucket)])
	}
	return all
}

// delta describes a table to someone who has another version of it.
type delta struct {
	differing [buckets]byte // nonzero for each bucket that entries replaces
	entries   table
}

func (t table) deltaFrom(known digests) delta {
	d := delta{entries: table{}}
	ours := t.digests()
	for bucket := range buckets {
		if !bytes.Equal(ours.of(byte(bucket)), known.of(byte(bucket))) {
			d.differing[bucket] = 1
		}
	}
	for name, e := range t {
		if d.differing[bucketOf(name)] != 0 {
			d.entries[name] = e
		}
	}
	return d
}

// over applies the delta to the known table, and returns the result.
func (d delta) over(known table) table {
	if d.differing == [buckets]byte{} && len(d.entries) == 0 {
		return maps.Clone(known)
	}
	for name, e := range known {
		if d.differing[bucketOf(name)] == 0 {
			d.entries[name] = e
		}
	}
	return d.entries
}
