package render

import (
	"fmt"
	"strconv"

	"github.com/andon/andon/api"
)

var checkpointReasons = map[api.CheckpointReason]string{
	api.AtStart:       "at the start",
	api.BeforeTurn:    "before a turn",
	api.AfterTurn:     "after a turn",
	api.WhenQuiet:     "when it went quiet",
	api.AtEnd:         "at the end",
	api.OnRequest:     "on request",
	api.BeforeRewind:  "before a rewind",
	api.BeforeFork:    "for a fork",
	api.BeforeCheck:   "for the race's check",
	api.BeforeWrite:   "before a file was put",
	api.BeforeLanding: "as it landed",
	api.BeforeRemoval: "before its removal",
}

// CheckpointReason says when a checkpoint was made, such as "after turn 2".
func CheckpointReason(c api.CheckpointCreated) string {
	if len(c.Turns) == 0 {
		return checkpointReasons[c.Reason]
	}
	turns := fmt.Sprint("turn ", c.Turns[0])
	if len(c.Turns) > 1 {
		turns = fmt.Sprintf("turns %d-%d", c.Turns[0], c.Turns[len(c.Turns)-1])
	}
	switch {
	case c.MidTurn:
		return checkpointReasons[c.Reason] + ", during " + turns
	case c.Overlaps:
		return "after " + turns + ", as the next began"
	case c.Reason == api.AfterTurn:
		return "after " + turns
	}
	return checkpointReasons[c.Reason] + ", after " + turns
}

// Rewound says what a rewind restored.
func Rewound(r api.Rewound) string {
	if r.Conversation {
		return "the files and the conversation are back at " + r.Checkpoint
	}
	return "the files are back at " + r.Checkpoint
}

// CheckpointTable returns the table of andon checkpoints. It marks the checkpoint whose id is current.
func CheckpointTable(checkpoints []api.Checkpoint, current string) Table {
	t := Table{Fit: true}
	t.Add("N", "TIME", "COMMIT", "WHEN", "LEFT OUT")
	for _, c := range checkpoints {
		number := strconv.Itoa(c.Number)
		if c.ID == current {
			number += "*"
		}
		occasion := CheckpointReason(c.CheckpointCreated)
		if c.HalfDone != "" {
			occasion += ", in a half-done " + c.HalfDone
		}
		t.Add(number, Time(c.Time), c.Commit[:12], occasion, Paths(c.LeftOut))
	}
	t.DropEmptyColumns()
	return t
}
