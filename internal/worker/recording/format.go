// Package recording keeps a terminal's output on disk, with its times and
// sizes, in numbered segments so that the oldest can be dropped.
//
// A segment is a run of records: a kind byte, the time in microseconds since
// 1970 (8 bytes), the data's length (4 bytes), both big-endian, and the data.
// Every segment opens with a size record, so each can be played alone.
package recording

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// The kinds of record, lettered as in asciicast.
const (
	kindOutput = 'o'
	kindSize   = 'r' // columns and rows, 2 bytes each
	kindMarker = 'm'
)

const (
	headerLength  = 1 + 8 + 4
	maxRecord     = 1 << 20
	segmentSuffix = ".rec"
)

type record struct {
	kind byte
	time time.Time
	data []byte
}

func (r record) appendTo(buffer []byte) []byte {
	buffer = append(buffer, r.kind)
	buffer = binary.BigEndian.AppendUint64(buffer, uint64(r.time.UnixMicro()))
	buffer = binary.BigEndian.AppendUint32(buffer, uint32(len(r.data)))
	return append(buffer, r.data...)
}

func sizeRecord(at time.Time, size api.Size) record {
	data := binary.BigEndian.AppendUint16(nil, uint16(size.Cols))
	return record{kindSize, at, binary.BigEndian.AppendUint16(data, uint16(size.Rows))}
}

func (r record) size() api.Size {
	return api.Size{Cols: int(binary.BigEndian.Uint16(r.data)), Rows: int(binary.BigEndian.Uint16(r.data[2:]))}
}

// readRecords calls fn for each record. The data is only good during the call.
// A cut or damaged record ends the segment: a writer may be in the middle of
// it, or may have died there.
func readRecords(segment io.Reader, fn func(record) error) error {
	reader := bufio.NewReaderSize(segment, 64<<10)
	var header [headerLength]byte
	var data []byte
	for {
		if _, err := io.ReadFull(reader, header[:]); err != nil {
			return unlessCut(err)
		}
		kind, length := header[0], int(binary.BigEndian.Uint32(header[9:]))
		if sound := kind == kindOutput || kind == kindMarker || kind == kindSize && length == 4; !sound || length > maxRecord {
			return nil
		}
		data = slices.Grow(data[:0], length)[:length]
		if _, err := io.ReadFull(reader, data); err != nil {
			return unlessCut(err)
		}
		if err := fn(record{kind, time.UnixMicro(int64(binary.BigEndian.Uint64(header[1:]))), data}); err != nil {
			return err
		}
	}
}

func unlessCut(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// segment is a file of a recording. The first ever written is number 1.
type segment struct {
	number int
	bytes  int64
}

func (s segment) path(dir string) string {
	return filepath.Join(dir, fmt.Sprintf("%010d%s", s.number, segmentSuffix))
}

// listSegments gives a recording's segments, oldest first.
func listSegments(dir string) ([]segment, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var segments []segment
	for _, entry := range entries {
		number, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), segmentSuffix))
		if err != nil {
			continue
		}
		if info, err := entry.Info(); err == nil {
			segments = append(segments, segment{number, info.Size()})
		}
	}
	return segments, nil
}
