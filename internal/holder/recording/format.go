// Package recording stores a terminal's output on disk, with its times and sizes. The holder writes
// a recording with a Writer, and the worker reads it with Open or Play. This file defines the format.
//
// A recording is a folder of numbered segment files, so that the oldest output can be dropped.
// A segment is a sequence of records, each with these big-endian fields:
//
//	checksum  4 bytes  CRC-32C of the rest of the record
//	offset    4 bytes  the record's own offset in the segment
//	kind      1 byte
//	time      8 bytes  microseconds since 1970
//	length    4 bytes  of the data
//	data
//
// The offset and the checksum let a reader find the next record from any byte. That makes it
// possible to seek by binary search, and to continue after a damaged part.
//
// Every segment starts with a keyframe, and has more at intervals. A keyframe
// draws the whole screen, so playback can start at any of them.
package recording

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/andon/andon/api"
)

// The kinds of record. The first three have the same letters as in asciicast.
const (
	kindOutput   = 'o'
	kindSize     = 'r' // columns and rows, 2 bytes each
	kindMarker   = 'm'
	kindKeyframe = 'k' // a size, and then the output that draws the screen on a fresh terminal
	kindRestart  = 's' // a keyframe at the start of a run or after a gap, which a player must draw
)

// The positions of the fields in a record's header. The checksum comes first.
const (
	offsetField  = 4
	kindField    = offsetField + 4
	timeField    = kindField + 1
	lengthField  = timeField + 8
	headerLength = lengthField + 4
)

const (
	sizeLength = 4
	maxRecord  = 1 << 20
	// keyframeInterval is the least number of bytes between two keyframes of a segment.
	// A seek reads about this much at a time.
	keyframeInterval = 64 << 10
)

var crcTable = crc32.MakeTable(crc32.Castagnoli)

type record struct {
	kind byte
	time time.Time
	data []byte
}

// appendTo encodes the record at the end of a buffer, which will be written at this offset in the segment.
func (r record) appendTo(buffer []byte, offset int64) []byte {
	start := len(buffer)
	buffer = append(buffer, 0, 0, 0, 0) // The checksum is filled in last.
	buffer = binary.BigEndian.AppendUint32(buffer, uint32(offset)+uint32(start))
	buffer = append(buffer, r.kind)
	buffer = binary.BigEndian.AppendUint64(buffer, uint64(r.time.UnixMicro()))
	buffer = binary.BigEndian.AppendUint32(buffer, uint32(len(r.data)))
	buffer = append(buffer, r.data...)
	binary.BigEndian.PutUint32(buffer[start:], crc32.Checksum(buffer[start+offsetField:], crcTable))
	return buffer
}

// claimedLength returns the length of the record that starts with this header.
// It returns 0 if the bytes can't be the header of a record at this offset.
func claimedLength(header []byte, offset int64) int {
	length := binary.BigEndian.Uint32(header[lengthField:])
	if int64(binary.BigEndian.Uint32(header[offsetField:])) != offset || length > maxRecord {
		return 0
	}
	return headerLength + int(length)
}

// parseRecord decodes a record, and reports whether it is undamaged. The result shares its data with whole.
func parseRecord(whole []byte) (_ record, valid bool) {
	r := record{
		kind: whole[kindField],
		time: time.UnixMicro(int64(binary.BigEndian.Uint64(whole[timeField:]))),
		data: whole[headerLength:],
	}
	valid = binary.BigEndian.Uint32(whole) == crc32.Checksum(whole[offsetField:], crcTable)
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
	data := binary.BigEndian.AppendUint16(nil, uint16(size.Cols))
	return binary.BigEndian.AppendUint16(data, uint16(size.Rows))
}
