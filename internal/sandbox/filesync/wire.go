package filesync

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"
	"unicode"
)

var errGarbled = errors.New("its answer is malformed or too large")

// wire reads and writes the values in protocol.go. It never allocates memory for a length that the other side
// merely claims. It keeps its first error, and later reads return zero values.
type wire struct {
	in    *bufio.Reader
	out   *bufio.Writer
	err   error
	chunk []byte
}

func newWire(stream io.ReadWriter) *wire {
	return &wire{in: bufio.NewReaderSize(stream, chunkSize), out: bufio.NewWriterSize(stream, chunkSize), chunk: make([]byte, chunkSize)}
}

func (w *wire) fail(err error) {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if w.err == nil {
		w.err = err
	}
}

func (w *wire) flush() { w.fail(w.out.Flush()) }

func (w *wire) putNumber(n int64) {
	_, err := w.out.Write(binary.AppendUvarint(w.out.AvailableBuffer(), uint64(n)))
	w.fail(err)
}

func (w *wire) number(limit int64) int64 {
	if w.err != nil {
		return 0
	}
	n, err := binary.ReadUvarint(w.in)
	w.fail(err)
	if n > uint64(limit) {
		w.fail(errGarbled)
	}
	if w.err != nil {
		return 0
	}
	return int64(n)
}

func (w *wire) putFlag(flag bool) {
	if flag {
		w.putNumber(1)
	} else {
		w.putNumber(0)
	}
}

func (w *wire) flag() bool { return w.number(1) == 1 }

func (w *wire) putBytes(b []byte) {
	w.putNumber(int64(len(b)))
	_, err := w.out.Write(b)
	w.fail(err)
}

// bytes reads a byte string, which is valid until the next read.
func (w *wire) bytes(limit int64) []byte {
	b := w.chunk[:w.number(limit)]
	if _, err := io.ReadFull(w.in, b); err != nil {
		w.fail(err)
		return nil
	}
	return b
}

func (w *wire) putText(text string) { w.putBytes([]byte(text[:min(len(text), maxText)])) }
func (w *wire) text() string        { return string(w.bytes(maxText)) }

func (w *wire) putError(err error) {
	w.putFlag(err != nil)
	if err != nil {
		w.putText(err.Error())
	}
}

// readError reads what putError wrote, or returns the wire's own error.
func (w *wire) readError() error {
	if !w.flag() {
		return w.err
	}
	return errors.New(printable(w.text()))
}

func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsPrint(c) {
			return c
		}
		return ' '
	}, text)
}

func (w *wire) putTable(t table) {
	w.putNumber(int64(len(t)))
	for name, e := range t {
		w.putText(name)
		w.putNumber(int64(e.Mode))
		w.putNumber(e.Size)
		w.putText(e.Sum)
	}
}

func (w *wire) table() table {
	t := table{}
	size := 0
	for left := w.number(maxEntries); left > 0 && w.err == nil; left-- {
		name := w.text()
		e := entry{Mode: uint32(w.number(math.MaxUint32)), Size: w.number(1 << 50), Sum: w.text()}
		t[name] = e
		size += len(name) + len(e.Sum)
		if size > maxTableSize {
			w.fail(errGarbled)
		}
	}
	return t
}

func (w *wire) putDelta(d delta) {
	w.putBytes(d.differing[:])
	w.putTable(d.entries)
}

// tableOver reads a delta and applies it to known. The result is bounded too, or it could grow with each answer.
func (w *wire) tableOver(known table) table {
	var d delta
	copy(d.differing[:], w.bytes(buckets))
	d.entries = w.table()
	whole := d.over(known)
	size := 0
	for name, e := range whole {
		size += len(name) + len(e.Sum)
	}
	if len(whole) > maxEntries || size > maxTableSize {
		w.fail(errGarbled)
	}
	return whole
}

// putContent sends everything in src, and then whether it could be read to its end.
func (w *wire) putContent(src io.Reader) {
	for w.err == nil {
		n, err := src.Read(w.chunk)
		if n > 0 {
			w.putBytes(w.chunk[:n])
		}
		if err != nil {
			w.putNumber(0)
			w.putFlag(errors.Is(err, io.EOF))
			return
		}
	}
}

// content copies a content to a writer. It reads to the end even if the writer fails, so that the wire stays in
// sync.
func (w *wire) content(to io.Writer, limit int64) (size int64, err error) {
	for chunk := w.bytes(chunkSize); len(chunk) > 0; chunk = w.bytes(chunkSize) {
		size += int64(len(chunk))
		if size > limit {
			w.fail(errGarbled)
		} else if err == nil {
			_, err = to.Write(chunk)
		}
	}
	if !w.flag() {
		err = errChanged
	}
	return size, err
}
