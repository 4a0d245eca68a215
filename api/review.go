package api

// NewComment is a remark on one line of a session's diff.
type NewComment struct {
	Path    string `json:"path" minLength:"1" maxLength:"4096"`
	Line    int    `json:"line" minimum:"1"`
	Side    string `json:"side,omitempty" enum:"old,new" doc:"Which version the line's number counts in. By default, new."`
	Excerpt string `json:"excerpt,omitempty" maxLength:"2000" doc:"The line's text, by which it is found after the file has changed."`
	Text    string `json:"text" minLength:"1" maxLength:"20000"`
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
	Text string `json:"text,omitempty" doc:"A word on the whole, put before them."`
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
