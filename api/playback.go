package api

// PlaybackQuery chooses a stretch of a recording.
type PlaybackQuery struct{}

// Playback is a stretch of a recording.
type Playback struct{}
