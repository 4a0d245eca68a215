package inputlog

import (
	"cmp"
	"encoding/binary"
	"io"
	"log/slog"
	"os"
	"slices"
)

// digest is the start of a SHA-256 hash.
type digest [12]byte

type state byte

const (
	unused  state = iota
	begun         // the input may have reached the terminal
	typed         // the input has reached the terminal
	refused       // the input has not reached the terminal
)

// record is what the file keeps of an input.
type record struct {
	key         digest // of the idempotency key
	fingerprint digest // see fingerprintOf
	number      uint64 // counts all inputs; seven bytes of it are stored
	state       state
}

// recordSize divides the page size, so that a kill never leaves half a record.
const recordSize = 32

func (r record) encode() []byte {
	data := make([]byte, 0, recordSize)
	data = append(data, r.key[:]...)
	data = append(data, r.fingerprint[:]...)
	return binary.BigEndian.AppendUint64(data, r.number<<8|uint64(r.state))
}

func decode(data []byte) record {
	const digestSize = len(digest{})
	last := binary.BigEndian.Uint64(data[2*digestSize:])
	return record{key: digest(data), fingerprint: digest(data[digestSize:]), number: last >> 8, state: state(last)}
}

// ringFile has a slot for each of the last Capacity records. All its space is allocated when it is created,
// so it keeps working if the disk fills later. It is never synced to disk: a write survives a kill
// of the worker, and a power loss ends the terminals too.
type ringFile struct{ file *os.File }

// openRingFile opens or creates the file, and returns the inputs in it that were typed or begun, oldest first.
func openRingFile(path string) (*ringFile, []record) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, Capacity*recordSize))
	}
	if err == nil {
		_, err = file.Write(make([]byte, Capacity*recordSize-len(data)))
	}
	if err != nil {
		slog.Warn("an input that is repeated across a restart may be typed twice", "error", err)
	}

	var records []record
	for stored := range slices.Chunk(data[:len(data)-len(data)%recordSize], recordSize) {
		if r := decode(stored); r.state == begun || r.state == typed {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.number, b.number) })
	return &ringFile{file}, records
}

// write ignores a failure, because typing, and above all Ctrl-C, must work without a disk.
func (f *ringFile) write(r record) {
	_, _ = f.file.WriteAt(r.encode(), int64(r.number%Capacity)*recordSize)
}
