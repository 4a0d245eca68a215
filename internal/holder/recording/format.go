// Package recording keeps a terminal's output on disk, with its times and
// sizes, in numbered segments so that the oldest can be dropped.
//
// A segment is a run of records. Each has a CRC-32C of the rest (4 bytes), its
// own offset in the segment (4), a kind (1), the time in microseconds since
// 1970 (8), the data's length (4), all big-endian, and the data. The offset and
// the checksum let a reader find the next record from any byte, which serves
// both to seek by bisection and to go on after damage.
//
// Every segment opens with a keyframe, and has more at intervals. A keyframe
// draws the whole screen, so playing can start at any of them.
package recording

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/andon/andon/api"
)

// The kinds of record. The first three are lettered as in asciicast.
const (
	kindOutput   = 'o'
	kindSize     = 'r' // columns and rows, 2 bytes each
	kindMarker   = 'm'
	kindKeyframe = 'k' // a size, and what draws the screen on a fresh terminal
	kindRestart  = 's' // a keyframe that does not follow from the records before it
)

const (
	headerLength = 4 + 4 + 1 + 8 + 4
	sizeLength   = 4
	maxRecord    = 1 << 20
	// keyframeInterval is the least distance between a segment's keyframes, and so about what a seek reads.
	keyframeInterval = 64 << 10
)

var crcTable = crc32.MakeTable(crc32.Castagnoli)

type record struct {
	kind byte
	time time.Time
	data []byte
}

// appendTo adds the record to a buffer that will be written at this offset.
func (r record) appendTo(buffer []byte, offset int64) []byte {
	start := len(buffer)
	buffer = append(buffer, 0, 0, 0, 0)
	buffer = binary.BigEndian.AppendUint32(buffer, uint32(offset)+uint32(start))
	buffer = append(buffer, r.kind)
	buffer = binary.BigEndian.AppendUint64(buffer, uint64(r.time.UnixMicro()))
	buffer = binary.BigEndian.AppendUint32(buffer, uint32(len(r.data)))
	buffer = append(buffer, r.data...)
	binary.BigEndian.PutUint32(buffer[start:], crc32.Checksum(buffer[start+4:], crcTable))
	return buffer
}

// claimedLength gives the length of the record that a header starts, or 0 if it starts none at this offset.
func claimedLength(header []byte, offset int64) int {
	length := binary.BigEndian.Uint32(header[17:])
	if int64(binary.BigEndian.Uint32(header[4:])) != offset || length > maxRecord {
		return 0
	}
	return headerLength + int(length)
}

func parseRecord(whole []byte) (_ record, valid bool) {
	r := record{whole[8], time.UnixMicro(int64(binary.BigEndian.Uint64(whole[9:]))), whole[headerLength:]}
	valid = binary.BigEndian.Uint32(whole) == crc32.Checksum(whole[4:], crcTable)
	return r, valid && (!r.hasSize() || len(r.data) >= sizeLength)
}

func (r record) length() int64    { return headerLength + int64(len(r.data)) }
func (r record) isKeyframe() bool { return r.kind == kindKeyframe || r.kind == kindRestart }
func (r record) hasSize() bool    { return r.kind == kindSize || r.isKeyframe() }
func (r record) drawing() []byte  { return r.data[sizeLength:] }

func (r record) size() api.Size {
	return api.Size{Cols: int(binary.BigEndian.Uint16(r.data)), Rows: int(binary.BigEndian.Uint16(r.data[2:]))}
}

func encodeSize(size api.Size) []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, uint16(size.Cols)), uint16(size.Rows))
}
