package pi

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// Pi's history is a tree that only grows, an entry a line. gate.ts adds a mark to
// it after each turn, and its command goes back to one, where the next turn branches off.
const (
	historyDir    = "history"
	markType      = "andon:mark"
	rewoundType   = "andon:rewound"
	rewindCommand = "andon-rewind"

	// inheritance is the history that a fork starts from.
	inheritance = "origin.jsonl"
)

// ErrNoMark says that a history does not reach a mark, or not yet.
var ErrNoMark = errors.New("pi's history does not have that turn")

// Rewind takes the conversation to a mark or, given none, to before its first message.
func (p *driver) Rewind(ctx context.Context, mark string) error {
	p.locked(func() { p.rewound = errors.New("an extension of Pi's refused") })
	if _, err := request[struct{}](ctx, p.rpc, command{Type: "prompt", Message: "/" + rewindCommand + " " + mark}); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rewound == nil && mark == "" {
		_ = os.Remove(p.historyNote()) // If this fails, the next run gives a needless warning.
	}
	return p.rewound
}

// historyNote is an empty file that exists once the conversation has a saved turn.
func (p *driver) historyNote() string { return filepath.Join(p.desk.Notes, "pi-has-history") }

// reportLostHistory warns if Pi starts with an empty conversation where an earlier run had one.
func (p *driver) reportLostHistory(now state) {
	if _, err := os.Stat(p.historyNote()); err == nil && now.MessageCount == 0 {
		p.desk.Warn("Pi could not read its earlier conversation, so it starts without that history. Tell it what it needs to know")
	}
}

// reportUnsaved warns if a turn failed because Pi could not write its history. Pi then drops the message, which our log has.
func (p *driver) reportUnsaved(failure string) {
	if strings.HasPrefix(failure, "ENOSPC") || strings.HasPrefix(failure, "EDQUOT") {
		p.desk.Warn("Pi could not save this turn's last message, because the disk is full. Its history lacks that message, " +
			"even after a resume. Free some space, and tell it what it needs to know")
	}
}

func (p *driver) noteEntry(r record) {
	switch {
	case r.Entry.Type == "usage": // Pi pays to keep a provider's cache warm.
		p.spend(r.Entry.Usage)
	case r.Entry.CustomType == markType:
		p.desk.Mark(r.Entry.ID)
		if p.turn.answered {
			_ = os.WriteFile(p.historyNote(), nil, 0o600) // If this fails, the next turn tries again.
		}
	case r.Entry.CustomType == rewoundType:
		p.locked(func() { p.rewound = nil })
	}
}

func (p *driver) noteFailure(r record) {
	if r.ExtensionPath == "command:"+rewindCommand {
		p.locked(func() { p.rewound = errors.New(r.Error) })
	} else {
		p.desk.Warn("Pi's extension %s failed: %s", r.ExtensionPath, r.Error)
	}
}

func histories(home fs.FS) []string {
	names, _ := fs.Glob(home, historyDir+"/*.jsonl") // The pattern is sound.
	return names
}

// historyFiles implements agent.History.
type historyFiles struct{}

// HasUnusedCopy reports whether the Pi with this home has yet to take up what was handed down to it.
func (historyFiles) HasUnusedCopy(home string) bool {
	_, err := os.Lstat(filepath.Join(home, inheritance))
	return err == nil && len(histories(os.DirFS(home))) == 0
}

// Copy gives a fork's home the history in another, up to a mark. An agent
// may have written anything there, so no link is followed out of it.
func (historyFiles) Copy(fromHome, toHome, mark string) error {
	home, err := os.OpenRoot(fromHome)
	if err != nil {
		return err
	}
	defer home.Close()
	if err := os.MkdirAll(toHome, 0o700); err != nil {
		return err
	}
	for _, name := range append(histories(home.FS()), inheritance) {
		if info, err := home.Lstat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := copyThrough(home, name, filepath.Join(toHome, inheritance), mark); !errors.Is(err, ErrNoMark) {
			return err
		}
	}
	return ErrNoMark
}

// copyThrough stops at the mark, which so becomes the place where Pi goes on.
func copyThrough(home *os.Root, name, to, mark string) error {
	history, err := home.Open(name)
	if err != nil {
		return err
	}
	defer history.Close()
	copied, err := renameio.NewPendingFile(to, renameio.WithTempDir(filepath.Dir(to)), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer copied.Cleanup() //nolint:errcheck // It fails only to delete a temporary file.
	// A mark's line is short. A long one goes in pieces, so that an agent can't fill our memory.
	for lines, startsLine := bufio.NewReaderSize(history, 64<<10), true; ; {
		piece, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return ErrNoMark
		}
		endsLine := err == nil
		if endsLine || errors.Is(err, bufio.ErrBufferFull) {
			_, err = copied.Write(piece)
		}
		if err != nil {
			return err
		}
		if startsLine && endsLine && bytes.Contains(piece, []byte(mark)) {
			if entry, _ := decode[struct{ ID string }](piece); entry.ID == mark {
				return copied.CloseAtomicallyReplace()
			}
		}
		startsLine = endsLine
	}
}
