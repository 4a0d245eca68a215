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

// SearchQuery asks for the events that contain every word of a text.
type SearchQuery struct {
	Text   string // a word that ends in * matches any word with that prefix
	Cursor string // empty for the newest
	Limit  int    // zero for DefaultHits
}

// Hit is an event that a search found.
type Hit struct {
	SessionID string    `json:"session_id"`
	Title     string    `json:"title" doc:"The title of the session."`
	Seq       int64     `json:"seq" doc:"The seq of the event."`
	Time      time.Time `json:"time"`
	Kind      HitKind   `json:"kind" enum:"title,message,tool"`
	Snippet   string    `json:"snippet" doc:"One line of plain text around the first match."`
}

// HitPage is a page of hits, newest first.
type HitPage struct {
	Hits   []Hit  `json:"hits"`
	Cursor string `json:"cursor" doc:"A cursor, to continue with older hits."`
	More   bool   `json:"more"`
}
