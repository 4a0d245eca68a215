package recording

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/andon/andon/api"
)

// Reader is a recording as it stood when it was opened. It holds the segments
// open, so a writer that drops them meanwhile leaves no hole.
type Reader struct {
	// Truncated says that the start was dropped.
	Truncated bool

	segments []segment
	files    []*os.File
}

// Open opens the recording in dir. One that was never written is empty.
func Open(dir string) (*Reader, error) {
	segments, err := listSegments(dir)
	if err != nil {
		return nil, err
	}
	r := &Reader{}
	for _, s := range segments {
		file, err := os.Open(s.path(dir))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			// Dropped just now, and so were those before it.
			err, r = r.Close(), &Reader{Truncated: true}
		case err == nil:
			r.segments, r.files = append(r.segments, s), append(r.files, file)
		}
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	r.Truncated = r.Truncated || len(r.segments) > 0 && r.segments[0].number > 1
	return r, nil
}

// Close closes the segments.
func (r *Reader) Close() error {
	var errs []error
	for _, file := range r.files {
		errs = append(errs, file.Close())
	}
	return errors.Join(errs...)
}

// each reads the records of the segments from first on.
func (r *Reader) each(first int, fn func(record) error) error {
	for i := first; i < len(r.files); i++ {
		if err := readRecords(io.NewSectionReader(r.files[i], 0, r.segments[i].bytes), fn); err != nil {
			return err
		}
	}
	return nil
}

// WriteRaw writes the output alone.
func (r *Reader) WriteRaw(w io.Writer) error {
	return r.each(0, func(rec record) (err error) {
		if rec.kind == kindOutput {
			_, err = w.Write(rec.data)
		}
		return err
	})
}

// Tail gives about the last limit bytes of output, from the start of a record,
// and the last size. Played, it comes close to the last screen.
func (r *Reader) Tail(limit int) (api.Screen, error) {
	screen := api.Screen{Data: []byte{}, Size: api.Size{Cols: api.DefaultCols, Rows: api.DefaultRows}}
	var kept []int // the lengths of the records in screen.Data
	err := r.each(max(len(r.files)-2, 0), func(rec record) error {
		switch rec.kind {
		case kindSize:
			screen.Size = rec.size()
		case kindOutput:
			screen.Data, kept = append(screen.Data, rec.data...), append(kept, len(rec.data))
			for len(screen.Data)-kept[0] >= limit {
				screen.Data, kept = screen.Data[kept[0]:], kept[1:]
			}
		}
		return nil
	})
	return screen, err
}
