package api

import "time"

// Limits of a search.
const (
	DefaultHits = 20
	MaxHits     = 100
)

// HitKind says what sort of text a search found.
type HitKind string

// The kinds of hit.
const (
	HitTitle   HitKind = "title"
	HitMessage HitKind = "message"
	HitTool    HitKind = "tool"
)

// SearchQuery asks for the events that have every word of a text.
type SearchQuery struct {
	Text   string // a word that ends in * stands for any that starts so
	Cursor string // empty for the newest
	Limit  int    // zero for DefaultHits
}

// Hit is a moment in a session.
type Hit struct {
	SessionID string    `json:"session_id"`
	Title     string    `json:"title" doc:"The session's."`
	Seq       int64     `json:"seq" doc:"The event's."`
	Time      time.Time `json:"time"`
	Kind      HitKind   `json:"kind" enum:"title,message,tool"`
	Snippet   string    `json:"snippet" doc:"One line of plain text around the first match."`
}

// HitPage is a page of hits, newest first.
type HitPage struct {
	Hits   []Hit  `json:"hits"`
	Cursor string `json:"cursor" doc:"Reads on to older hits."`
	More   bool   `json:"more"`
}
