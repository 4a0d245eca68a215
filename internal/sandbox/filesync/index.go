package filesync

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/sandboxrepo"
)

// In a table, an index entry's name is its stage followed by its path, and its Sum is its object id.
const (
	kindSubmodule = 0o160000
	modeSkipped   = 1 << 20 // set if a sparse checkout skips the file
)

func indexName(stage int, path string) string { return string(rune('0'+stage)) + path }

func indexTable(lines []sandboxrepo.IndexEntry) table {
	t := table{}
	for _, line := range lines {
		e := entry{Mode: line.Mode, Sum: line.ID}
		if line.Skipped {
			e.Mode |= modeSkipped
		}
		t[indexName(line.Stage, line.Path)] = e
	}
	return t
}

// index is git's index file, which the guest reads and writes without git. See gitformat-index(5).
type index struct {
	idSize int
	lines  map[string]indexLine
}

type indexLine struct {
	stat     [40]byte // with the mode
	id       []byte
	extended uint16
}

const (
	modeOffset   = 24
	flagExtended = 0x4000
	flagSkipped  = 0x4000 // an extended flag
	flagIntended = 0x2000 // an extended flag, set by git add -N: the file is not staged yet
	longestName  = 0xfff
)

var errIndex = errors.New("git's index is corrupt, split or sparse")

func parseIndex(data []byte, idSize int) (index, error) {
	x := index{idSize: idSize, lines: map[string]indexLine{}}
	if len(data) == 0 {
		return x, nil
	}
	if len(data) < 12+idSize || string(data[:4]) != "DIRC" {
		return index{}, errIndex
	}
	version := binary.BigEndian.Uint32(data[4:])
	count := binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return index{}, errIndex
	}
	data = data[12 : len(data)-idSize]
	var path string
	for range count {
		fixed := len(indexLine{}.stat) + idSize + 2
		if len(data) < fixed+2 {
			return index{}, errIndex
		}
		line := indexLine{stat: [40]byte(data), id: data[40 : 40+idSize]}
		flags := binary.BigEndian.Uint16(data[fixed-2:])
		if flags&flagExtended != 0 {
			line.extended = binary.BigEndian.Uint16(data[fixed:])
			fixed += 2
		}
		var length int
		path, length = parsePath(data, fixed, version, path)
		if length == 0 || length > len(data) {
			return index{}, errIndex
		}
		x.lines[indexName(int(flags>>12&3), path)] = line
		data = data[length:]
	}
	for len(data) >= 8 {
		size := 8 + int(binary.BigEndian.Uint32(data[4:]))
		if data[0] < 'A' || data[0] > 'Z' || size > len(data) { // Only an extension whose name starts with a capital is optional.
			return index{}, errIndex
		}
		data = data[size:]
	}
	return x, nil
}

// parsePath returns the path that starts at an offset of an entry, and the entry's length. The length is 0 if the
// entry is corrupt.
func parsePath(line []byte, offset int, version uint32, previous string) (string, int) {
	if version < 4 {
		path, _, _ := bytes.Cut(line[offset:], []byte{0})
		return string(path), (offset + len(path) + 8) &^ 7
	}
	dropped := -1
	for more := true; more; offset++ {
		if offset >= len(line) || dropped > len(previous) {
			return "", 0
		}
		dropped = (dropped+1)<<7 | int(line[offset]&0x7f)
		more = line[offset]&0x80 != 0
	}
	if dropped > len(previous) {
		return "", 0
	}
	suffix, _, _ := bytes.Cut(line[offset:], []byte{0})
	return previous[:len(previous)-dropped] + string(suffix), offset + len(suffix) + 1
}

func (x index) table() table {
	t := make(table, len(x.lines))
	for name, line := range x.lines {
		e := entry{Mode: binary.BigEndian.Uint32(line.stat[modeOffset:]), Sum: hex.EncodeToString(line.id)}
		if line.extended&flagSkipped != 0 {
			e.Mode |= modeSkipped
		}
		if line.extended&flagIntended == 0 {
			t[name] = e
		}
	}
	return t
}

// set changes or deletes an entry. A changed entry has no stat data, so git reads that file once.
func (x index) set(name string, e entry) (err error) {
	if e == absent {
		delete(x.lines, name)
		return nil
	}
	var line indexLine
	binary.BigEndian.PutUint32(line.stat[modeOffset:], e.Mode&^modeSkipped)
	if e.Mode&modeSkipped != 0 {
		line.extended = flagSkipped
	}
	line.id, err = hex.DecodeString(e.Sum)
	x.lines[name] = line
	return err
}

func (x index) bytes() []byte {
	data := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x03"), uint32(len(x.lines)))
	for _, name := range slices.SortedFunc(maps.Keys(x.lines), func(a, b string) int {
		return cmp.Or(strings.Compare(a[1:], b[1:]), cmp.Compare(a[0], b[0]))
	}) {
		line := x.lines[name]
		path := name[1:]
		start := len(data)
		flags := uint16(name[0]-'0')<<12 | uint16(min(len(path), longestName))
		data = append(append(data, line.stat[:]...), line.id...)
		if line.extended == 0 {
			data = binary.BigEndian.AppendUint16(data, flags)
		} else {
			data = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(data, flags|flagExtended), line.extended)
		}
		data = append(data, path...)
		data = append(data, make([]byte, 8-(len(data)-start)%8)...)
	}
	sum := sha256.New()
	if x.idSize == sha1.Size {
		sum = sha1.New()
	}
	sum.Write(data)
	return sum.Sum(data)
}
