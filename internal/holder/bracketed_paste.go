package holder

import (
	"bytes"
	"sync/atomic"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// maxModeSequence is the length of the longest mode sequence that is still found if two reads split it.
const maxModeSequence = 48

// bracketedPasteSequence matches the sequence that turns mode 2004 on (h) or off (l), alone or with other modes.
var bracketedPasteSequence = lazyregexp.New(`\x1b\[\?(?:\d+;)*2004(?:;\d+)*([hl])`)

// bracketedPaste tracks whether the program has turned bracketed paste on, which tmux before 3.7 does not report.
type bracketedPaste struct {
	enabled atomic.Bool
	recent  []byte // the end of the output so far, in case a sequence is split between two reads
}

// scan looks for changes of the mode in the next piece of output.
func (b *bracketedPaste) scan(output []byte) {
	b.recent = append(b.recent, output[:min(len(output), maxModeSequence)]...)
	for _, text := range [][]byte{b.recent, output} {
		if !bytes.Contains(text, []byte("2004")) {
			continue // This is much quicker than the regular expression.
		}
		for _, match := range bracketedPasteSequence().FindAllSubmatch(text, -1) {
			b.enabled.Store(match[1][0] == 'h')
		}
	}
	if len(output) < maxModeSequence {
		output = b.recent
	}
	b.recent = append(b.recent[:0], output[max(0, len(output)-maxModeSequence):]...)
}
