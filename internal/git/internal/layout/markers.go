package layout

// DistrustFile is a config file in the registration that switches off the user's filters and merge drivers for
// Andon's own git commands. See Worktree.Distrust in package git.
const DistrustFile = "andon-distrust"

// SandboxFile exists in the registration of a worktree that has been copied to a sandbox.
const SandboxFile = "andon-sandbox"

// OperationFile exists in the registration while git in the sandbox is in the middle of an operation such as a
// rebase. Git's own files for that contain commands, so they are never copied out of the sandbox.
const OperationFile = "andon-operation"

// RulesChangedFile is created in the registration by a rewind that changes the ignore rules, and is deleted by the
// next copy to the sandbox. The rewind can't see the sandbox's ignored files, so that copy has to keep them ignored.
const RulesChangedFile = "andon-rules-changed"

// SandboxReflogReason is the reflog message for a ref that was moved to match the sandbox.
const SandboxReflogReason = "in the sandbox"
