package attach

import (
	"regexp"
	"sync/atomic"
	"time"
)

const (
	setClipboard = 52 // the OSC command
	maxCopy      = 256 << 10
	// gestureTimeout is how long after a key or click a program may write to the clipboard.
	gestureTimeout = 4 * time.Second
)

var (
	// A request to read the clipboard has "?" in place of the base64 text.
	copyRequest = regexp.MustCompile(`^52;[cpqs0-7]*;[A-Za-z0-9+/]+=*$`)
	// A terminal sends these with no key or button pressed: focus changes, and a mouse passing over.
	passiveReports = regexp.MustCompile(`^(\x1b\[([IO]|<35;\d+;\d+M))+$`)
)

// isCopy reports whether an OSC 52 command writes to the clipboard. A command that fills the parser's buffer is
// rejected, because it may be truncated.
func isCopy(command []byte) bool { return len(command) < maxCopy && copyRequest.Match(command) }

// clipboard decides when a program may copy: only just after the user has pressed a key or clicked.
type clipboard struct {
	lastGesture atomic.Pointer[time.Time]
}

func (c *clipboard) noteInput(keys string) {
	if !passiveReports.MatchString(keys) {
		c.lastGesture.Store(new(time.Now()))
	}
}

func (c *clipboard) followsGesture() bool {
	last := c.lastGesture.Load()
	return last != nil && time.Since(*last) < gestureTimeout
}
