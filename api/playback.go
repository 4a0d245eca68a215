package api

import "time"

// PlaybackQuery selects a part of a recording: the part at the time At, or the part after Cursor.
type PlaybackQuery struct {
	At     time.Time `json:"at,omitzero"`
	Cursor string    `json:"cursor,omitempty"`
}

// Playback is a part of a recording. After a seek, the frames up to the requested
// time draw the terminal as it was then, and the remaining frames continue from there.
type Playback struct {
	Frames []PlaybackFrame `json:"frames"`
	Cursor string          `json:"cursor" doc:"A cursor, to continue reading after this part."`
	More   bool            `json:"more" doc:"Whether more has been recorded."`
}

// PlaybackFrame is one step of a recording. Apply its fields in this order: Reset, Size, Data.
type PlaybackFrame struct {
	Time   time.Time `json:"time"`
	Reset  bool      `json:"reset,omitempty" doc:"Start from a fresh terminal."`
	Size   *Size     `json:"size,omitempty"`
	Data   []byte    `json:"data,omitempty"`
	Notice string    `json:"notice,omitempty" doc:"What is missing here, and why."`
}
