package layout

// A sandbox writes a worktree's .gitattributes, and so chooses which of the
// user's filters and merge drivers run. It may also have written the script that
// one names. So a file in the registration switches them off for our commands.
const DistrustFile = "andon-distrust"

// SandboxFile is in the registration of a worktree that has had a copy in a sandbox.
const SandboxFile = "andon-sandbox"

// OperationFile is in the registration while git in the sandbox is in the middle
// of a rebase or the like. Its own files for that hold commands, and stay there.
const OperationFile = "andon-operation"

// RulesChangedFile is in the registration from a rewind that changes the ignore rules until the next copy to
// the sandbox. The rewind can't see the sandbox's ignored files, so that copy has to keep them ignored.
const RulesChangedFile = "andon-rules-changed"

// SandboxReflogReason is what a Twin logs when it moves the branch.
const SandboxReflogReason = "in the sandbox"
