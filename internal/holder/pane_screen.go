package holder

import (
	"bytes"
	"strings"
	"sync/atomic"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// bracketMode follows whether a program wants bracketed paste, which tmux does not tell.
type bracketMode struct {
	on   atomic.Bool
	last []byte // the end of the output so far, in case a sequence is split
}

const longestModeSwitch = 48

var bracketSwitch = lazyregexp.New(`\x1b\[\?(?:\d+;)*2004(?:;\d+)*([hl])`)

func (b *bracketMode) follow(output []byte) {
	b.last = append(b.last, output[:min(len(output), longestModeSwitch)]...)
	for _, text := range [][]byte{b.last, output} {
		if bytes.Contains(text, []byte("2004")) {
			for _, match := range bracketSwitch().FindAllSubmatch(text, -1) {
				b.on.Store(match[1][0] == 'h')
			}
		}
	}
	if len(output) < longestModeSwitch {
		output = b.last
	}
	b.last = append(b.last[:0], output[max(0, len(output)-longestModeSwitch):]...)
}

// capturedPiece is a style, a link or a run of text, in what capture-pane -e prints.
var capturedPiece = lazyregexp.New(`\x1b\[([\d;:]*)m|\x1b\][^\x1b]*\x1b\\|([^\x1b\x0e\x0f]+)`)

func readRows(captured []string) (screen agent.Screen) {
	var style pen // It carries over from row to row.
	for _, line := range captured {
		var row, faint, inverse string
		for _, piece := range capturedPiece().FindAllStringSubmatch(line, -1) {
			style.set(strings.Split(piece[1], ";"))
			row += piece[2]
			if style.faint {
				faint += piece[2]
			}
			if style.inverse {
				inverse += piece[2]
			}
		}
		screen.Rows = append(screen.Rows, strings.TrimRight(row, " "))
		screen.Faint, screen.Inverse = append(screen.Faint, faint), append(screen.Inverse, inverse)
	}
	return screen
}

type pen struct{ faint, inverse bool }

func (p *pen) set(codes []string) {
	for _, code := range codes {
		switch code {
		case "0":
			*p = pen{}
		case "2", "22":
			p.faint = code == "2"
		case "7", "27":
			p.inverse = code == "7"
		case "38", "48", "58":
			return // The rest are a colour's numbers.
		}
	}
}
