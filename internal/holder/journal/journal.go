// Package journal is the file of a run's events, with one line of JSON for each. The holder appends to it with
// a Writer, and the worker forwards it to the core with Read. The core identifies an event by
// its byte offset, so forwarding one twice is harmless.
package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/andon/andon/api"
)

const (
	// maxBatch is roughly how many bytes Read returns at a time. A batch always ends with a whole line.
	maxBatch = 256 << 10
	// retryInterval is how often lines that are waiting for disk space are written again.
	retryInterval = time.Second
)

// Path returns the journal's path in a session's folder. The journal holds only the latest run.
func Path(sessionDir string) string { return filepath.Join(sessionDir, "journal.jsonl") }

// entry is one line of the journal.
type entry[P any] struct {
	Type    string `json:"type"`
	Payload P      `json:"payload"`
}

// Writer appends to a journal. It is safe for concurrent use.
type Writer struct {
	onGrow func(length int64)

	mu             sync.Mutex
	file           *os.File
	savedLength    int64  // the bytes that are in the file
	unsaved        []byte // whole lines that follow those, and are waiting for disk space
	retryScheduled bool
}

// Create starts an empty journal. onGrow is called with each new length of the journal, which includes
// lines that are not on disk yet.
func Create(path string, onGrow func(length int64)) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return &Writer{file: file, onGrow: onGrow}, err
}

// Append adds events. While the disk is full, they are kept in memory in the same order.
func (w *Writer) Append(events ...api.Payload) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, event := range events {
		w.unsaved = append(w.unsaved, encode(event)...)
		w.unsaved = append(w.unsaved, '\n')
	}
	if len(w.unsaved) == 0 {
		return
	}
	length := w.savedLength + int64(len(w.unsaved))
	_, err := w.file.WriteAt(w.unsaved, w.savedLength)
	if err == nil {
		w.savedLength = length
		w.unsaved = nil
	} else if !w.retryScheduled {
		w.retryScheduled = true
		time.AfterFunc(retryInterval, w.retry)
	}
	w.onGrow(length)
}

// Unsaved returns the next batch of lines from an offset, if they are only in memory. Use Parse to decode them.
func (w *Writer) Unsaved(from int64) []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	if from < w.savedLength || from >= w.savedLength+int64(len(w.unsaved)) {
		return nil
	}
	lines := w.unsaved[from-w.savedLength:]
	if len(lines) > maxBatch {
		lines = lines[:maxBatch+bytes.IndexByte(lines[maxBatch:], '\n')+1]
	}
	return bytes.Clone(lines)
}

func (w *Writer) retry() {
	w.mu.Lock()
	w.retryScheduled = false
	w.mu.Unlock()
	w.Append()
}

// Read returns the next batch of events from an offset, and the range of bytes that they occupy.
// A line that is still being written is left for the next call.
func Read(path string, from int64) ([]api.Payload, api.Span, error) {
	span := api.Span{From: from, To: from}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, span, nil
	}
	if err != nil {
		return nil, span, err
	}
	defer file.Close()
	if _, err := file.Seek(from, io.SeekStart); err != nil {
		return nil, span, err
	}
	return Parse(file, from)
}

// Parse is like Read, for a part of a journal that begins at the offset start.
func Parse(part io.Reader, start int64) ([]api.Payload, api.Span, error) {
	var events []api.Payload
	span := api.Span{From: start, To: start}
	lines := bufio.NewReader(part)
	for span.To-span.From < maxBatch {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, span, err
		}
		events = append(events, decode(line))
		span.To += int64(len(line))
	}
	return events, span, nil
}

// encode returns an event's line without the newline. An event that can't be encoded becomes a warning.
func encode(event api.Payload) []byte {
	line, err := json.Marshal(entry[api.Payload]{Type: event.EventType(), Payload: event})
	if err != nil {
		return encode(api.AgentWarned{Text: err.Error()})
	}
	return line
}

// decode returns the event on a line. A damaged line becomes a warning, so that the later events still arrive.
func decode(line []byte) api.Payload {
	var e entry[json.RawMessage]
	var event api.Payload
	err := json.Unmarshal(line, &e)
	if err == nil {
		event, err = api.DecodePayload(e.Type, e.Payload)
	}
	if err != nil {
		return api.AgentWarned{Text: fmt.Sprintf("an event in the session's journal is damaged: %v", err)}
	}
	return event
}
