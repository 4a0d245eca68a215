package hooks

import (
	"path/filepath"
	"slices"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/jsonfile"
)

// conversation is what the agent itself calls a session. Commands such as /clear and /resume switch to another conversation.
// It is saved so that the next run can resume it.
type conversation struct {
	ID         string `json:"id"`
	Transcript string `json:"transcript"`
	// HadTurn is true once the conversation has a prompt. The agent can't resume a conversation that has none.
	HadTurn bool `json:"had_turn"`
	// PromptArgument is a prompt that was on the agent's command line, and must not be given again.
	PromptArgument string `json:"prompt_argument,omitempty"`
}

func conversationFile(c *agent.Controller) string {
	return filepath.Join(c.StateDir, "conversation.json")
}

// loadConversation returns the last run's conversation, or an empty one if there is none that can be resumed.
func loadConversation(c *agent.Controller) conversation {
	var last conversation
	if err := jsonfile.Read(conversationFile(c), &last); err != nil || !last.HadTurn {
		return conversation{}
	}
	if _, _, err := c.Files.ReadFile(last.Transcript, 0, 0); err != nil {
		c.Warn("the agent starts a new conversation, because its last one is gone: %v", err)
		return conversation{}
	}
	return last
}

// IsMainTranscript reports whether path is the transcript of the agent's current conversation.
func (t *Tracker) IsMainTranscript(path string) bool { return path == t.conversation.Transcript }

// trackConversation updates the current conversation from a hook. It returns false if the hook
// does not come from the agent in the terminal. A conversation that begins in the middle of
// a turn belongs to another copy of the agent, which one of its tools has started.
func (t *Tracker) trackConversation(e Event) (isOurs bool) {
	resumes := e.Source == "resume" || e.Source == "fork"
	current := t.conversation
	if e.ConversationID != current.ID {
		begins := e.Name == SessionStart || e.Name == UserPromptSubmit || current.ID == ""
		switches := e.Source == "clear" || !t.Turn.Replying && resumes
		if !begins || t.Turn.Open && !switches {
			return false
		}
		t.approvals.dropForMainAgent()
		t.Turn.leaveConversation()
		current = conversation{ID: e.ConversationID, PromptArgument: current.PromptArgument}
	}
	if e.Name == UserPromptSubmit && t.Prompts.delivery == nil && !t.Prompts.keyPressed && slices.Contains(t.userArgv[1:], e.Prompt) {
		current.PromptArgument = e.Prompt
	}
	current.Transcript = e.Transcript
	current.HadTurn = current.HadTurn || e.Name == UserPromptSubmit || resumes
	if current == t.conversation {
		return true
	}
	t.conversation = current
	if current.Transcript != "" {
		if e.Source == "startup" || e.Source == "clear" {
			t.Transcripts.follow(current.Transcript, 0, "")
		} else {
			t.Transcripts.FollowFromEnd(current.Transcript, "")
		}
		t.saveConversation()
	}
	return true
}

// saveConversation makes the current conversation the one that the next run resumes, if the dialect agrees.
func (t *Tracker) saveConversation() {
	if !t.dialect.IsResumable(t.conversation.Transcript) {
		return
	}
	if err := jsonfile.Write(conversationFile(t.Controller), t.conversation); err != nil {
		t.Controller.Warn("this conversation can't be resumed: %v", err)
	}
}
