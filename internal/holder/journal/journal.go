// Package journal is the file in which a holder writes a run's events, and from
// which a worker carries them to the core. An event is addressed by its offset,
// so carrying one twice is harmless.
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

// maxBatch is about how many bytes Read gives at a time.
const maxBatch = 256 << 10

// Path names the journal of the latest run of the session with this folder.
func Path(sessionDir string) string { return filepath.Join(sessionDir, "journal.jsonl") }

// entry is one line.
type entry[P any] struct {
	Type    string `json:"type"`
	Payload P      `json:"payload"`
}

// Writer appends to a journal. It is safe for concurrent use.
type Writer struct {
	grown func(length int64)

	mu       sync.Mutex
	file     *os.File
	length   int64
	unsaved  []byte
	retrying bool
}

// Create starts an empty journal. grown is told each new length, which includes what is not on disk yet.
func Create(path string, grown func(length int64)) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return &Writer{file: file, grown: grown}, err
}

// Append adds events. While the disk is full they wait in memory, in order.
func (w *Writer) Append(events ...api.Payload) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, event := range events {
		line, err := json.Marshal(entry[api.Payload]{event.EventType(), event})
		if err != nil {
			line, _ = json.Marshal(entry[api.Payload]{api.AgentWarned{}.EventType(), api.AgentWarned{Text: err.Error()}})
		}
		w.unsaved = append(append(w.unsaved, line...), '\n')
	}
	if len(w.unsaved) == 0 {
		return
	}
	length := w.length + int64(len(w.unsaved))
	if _, err := w.file.WriteAt(w.unsaved, w.length); err == nil {
		w.length, w.unsaved = length, nil
	} else if !w.retrying {
		w.retrying = true
		time.AfterFunc(time.Second, w.retry)
	}
	w.grown(length)
}

// Unsaved returns whole lines from an offset on, if they wait in memory. Parse reads them.
func (w *Writer) Unsaved(from int64) []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	if from < w.length || from >= w.length+int64(len(w.unsaved)) {
		return nil
	}
	lines := w.unsaved[from-w.length:]
	if len(lines) > maxBatch {
		lines = lines[:maxBatch+bytes.IndexByte(lines[maxBatch:], '\n')+1]
	}
	return bytes.Clone(lines)
}

func (w *Writer) retry() {
	w.mu.Lock()
	w.retrying = false
	w.mu.Unlock()
	w.Append()
}

// Read gives the next events from an offset, and the stretch that they take.
// A line that is still being written is left for next time.
func Read(path string, from int64) (events []api.Payload, span api.Span, _ error) {
	span = api.Span{From: from, To: from}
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

// Parse is Read for a part of a journal that starts at the offset from.
func Parse(part io.Reader, from int64) (events []api.Payload, span api.Span, _ error) {
	span = api.Span{From: from, To: from}
	for lines := bufio.NewReader(part); span.To-span.From < maxBatch; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, span, err
		}
		events, span.To = append(events, decode(line)), span.To+int64(len(line))
	}
	return events, span, nil
}

// decode turns a damaged line into a warning, so that those after it still arrive.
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
