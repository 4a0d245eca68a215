package api

import "time"

// PlaybackQuery chooses a stretch of a recording: the one at a time or, given a cursor, the next.
type PlaybackQuery struct {
	At     time.Time `json:"at,omitzero"`
	Cursor string    `json:"cursor,omitempty"`
}

// Playback is a stretch of a recording. After a seek, the frames up to the time
// that was asked for draw the terminal as it was then, and the others follow.
type Playback struct {
	Frames []PlaybackFrame `json:"frames"`
	Cursor string          `json:"cursor" doc:"Reads on from this stretch."`
	More   bool            `json:"more" doc:"Otherwise that is all so far."`
}

// PlaybackFrame is one step of a recording. Its parts apply in the order reset, size, data.
type PlaybackFrame struct {
	Time   time.Time `json:"time"`
	Reset  bool      `json:"reset,omitempty" doc:"Start from a fresh terminal."`
	Size   *Size     `json:"size,omitempty"`
	Data   []byte    `json:"data,omitempty"`
	Notice string    `json:"notice,omitempty" doc:"What is missing here, and why."`
}
