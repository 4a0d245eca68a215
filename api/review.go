package api

// NewComment is a remark on one line of a session's diff.
type NewComment struct {
	Path    string `json:"path" minLength:"1" maxLength:"4096"`
	Line    int    `json:"line" minimum:"1"`
	Side    string `json:"side,omitempty" enum:"old,new" doc:"Which version the line's number counts in. By default, new."`
	Excerpt string `json:"excerpt,omitempty" maxLength:"2000" doc:"The line's text, by which it is found after the file has changed."`
	Text    string `json:"text" minLength:"1" maxLength:"20000"`
	// Occurrences is filled in by the core if a client leaves it out.
	Occurrences []Occurrence `json:"occurrences,omitempty" maxItems:"21" doc:"The line, and the nearest others in the diff with the same text. They tell it from its look-alikes after the file has changed. By default, they are read from the diff."`
}

// The limits on a comment's occurrences.
const (
	MaxOccurrences     = 21
	MaxNeighbours      = 3   // on each side of a line
	MaxNeighbourLength = 100 // in characters
)

// Occurrence is a line of a diff, with the lines around it.
type Occurrence struct {
	Line   int      `json:"line" minimum:"1"`
	Before []string `json:"before" maxItems:"3" doc:"The lines above it, nearest first. Each is trimmed, and cut at 100 characters."`
	After  []string `json:"after" maxItems:"3" doc:"The lines below it, likewise."`
}

// Comment is a kept remark.
type Comment struct {
	ID string `json:"id"`
	NewComment
	MessageID string `json:"message_id,omitempty" doc:"The message that took it to the agent. Absent while it is a draft."`
}

// CommentList holds a session's comments, oldest first.
type CommentList struct {
	Comments []Comment `json:"comments"`
}

// Review sends the draft comments to the agent, as one message.
type Review struct {
	Text     string   `json:"text,omitempty" doc:"A word on the whole, put before them."`
	Outdated []string `json:"outdated,omitempty" doc:"The ids of the drafts whose lines have changed since. The message says so."`
}

// CommentSaved adds a draft, or replaces the one with its id.
type CommentSaved struct {
	Comment
}

// CommentRemoved drops a comment.
type CommentRemoved struct {
	ID string `json:"id"`
}

// ReviewSent says which comments a message took to the agent.
type ReviewSent struct {
	MessageID  string   `json:"message_id"`
	CommentIDs []string `json:"comment_ids"`
}

func (CommentSaved) EventType() string   { return "comment.saved" }
func (CommentRemoved) EventType() string { return "comment.removed" }
func (ReviewSent) EventType() string     { return "review.sent" }
