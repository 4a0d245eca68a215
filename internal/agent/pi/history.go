package pi

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/andon/andon/internal/agent"
)

// Pi's history is a tree of entries that only grows, stored with one entry on each line.
// After each turn, extension.ts adds an entry called a history mark. The extension's rewind command
// goes back to a history mark, and the next turn branches off from there.
const (
	historyDir    = "history"
	markType      = "andon:mark"
	rewoundType   = "andon:rewound"
	rewindCommand = "andon-rewind"
)

// history rewinds Pi's conversation, and warns when part of it is lost. It is safe for concurrent use.
type history struct {
	controller *agent.Controller
	rpc        *rpc

	mu        sync.Mutex
	rewindErr error // the result of the last rewind
}

// rewind takes the conversation back to a history mark or, if mark is empty, to its start.
func (h *history) rewind(ctx context.Context, mark string) error {
	// If the command neither reports success nor fails, another extension has cancelled it.
	h.setRewindResult(errors.New("an extension of Pi's refused"))
	if _, err := request[struct{}](ctx, h.rpc, command{Type: "prompt", Message: "/" + rewindCommand + " " + mark}); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.rewindErr == nil && mark == "" {
		_ = os.Remove(h.markerFile()) // If this fails, the next run gives a needless warning.
	}
	return h.rewindErr
}

func (h *history) setRewindResult(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rewindErr = err
}

// markerFile returns the path of an empty file that exists once the conversation has a saved turn.
func (h *history) markerFile() string { return filepath.Join(h.controller.StateDir, "pi-has-history") }

func (h *history) noteSavedTurn() {
	_ = os.WriteFile(h.markerFile(), nil, 0o600) // If this fails, the next turn tries again.
}

// warnIfLost warns if Pi starts with an empty conversation although an earlier run saved one.
func (h *history) warnIfLost(current state) {
	if _, err := os.Stat(h.markerFile()); err == nil && current.MessageCount == 0 {
		h.controller.Warn("Pi could not read its earlier conversation, so it starts without that history. Tell it what it needs to know")
	}
}

// warnIfUnsaved warns if a turn failed because Pi could not write its history. Pi then forgets a message that the journal still shows.
func (h *history) warnIfUnsaved(failure string) {
	if strings.HasPrefix(failure, "ENOSPC") || strings.HasPrefix(failure, "EDQUOT") {
		h.controller.Warn("Pi could not save this turn's last message, because the disk is full. Its history lacks that message, " +
			"even after a resume. Free some space, and tell it what it needs to know")
	}
}
