package agents

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestPiGetsAnApprovalsNote(t *testing.T) {
	chat.CheckApprovalNoteArrives(t, harness.Start(t, harness.WithPi()), "pi", chat.PiBash)
}
