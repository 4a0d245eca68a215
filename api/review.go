package api

// NewComment is a review comment on one line of a session's diff.
type NewComment struct {
	Path    string `json:"path" minLength:"1" maxLength:"4096"`
	Line    int    `json:"line" minimum:"1"`
	Side    string `json:"side,omitempty" enum:"old,new" doc:"Which version of the file the line number refers to. By default, new."`
	Excerpt string `json:"excerpt,omitempty" maxLength:"2000" doc:"The text of the line. It is used to find the line again after the file has changed."`
	Text    string `json:"text" minLength:"1" maxLength:"20000"`
	// Occurrences is filled in by the core if a client leaves it out.
	Occurrences []Occurrence `json:"occurrences,omitempty" maxItems:"21" doc:"The line, and the nearest other lines in the diff with the same text. They are used to tell such lines apart after the file has changed. By default, they are read from the diff."`
}

// The limits on a comment's occurrences.
const (
	MaxOccurrences     = 21
	MaxNeighbours      = 3   // on each side of a line
	MaxNeighbourLength = 100 // in characters
)

// Occurrence is one place in a diff where the text of a commented line appears, with the lines around that place.
type Occurrence struct {
	Line   int      `json:"line" minimum:"1"`
	Before []string `json:"before" maxItems:"3" doc:"The lines above it, nearest first. Each is trimmed, and cut at 100 characters."`
	After  []string `json:"after" maxItems:"3" doc:"The lines below it, in the same form."`
}

// Comment is a saved review comment.
type Comment struct {
	ID string `json:"id"`
	NewComment
	MessageID string `json:"message_id,omitempty" doc:"The message in which the comment was sent to the agent. Absent while it is a draft."`
}

// CommentList holds a session's comments, oldest first.
type CommentList struct {
	Comments []Comment `json:"comments"`
}

// Review asks for the draft comments to be sent to the agent, as one message.
type Review struct {
	Text     string   `json:"text,omitempty" doc:"A general remark, which is put before the comments."`
	Outdated []string `json:"outdated,omitempty" doc:"The ids of the drafts whose lines have changed since they were written. The message points that out."`
}
