// Andon's extension for Pi. It asks Andon about every tool call, through a dialog that approval.go answers.
// Pi blocks the call if the handler throws, and won't start if the extension fails to load.
// The extension also marks the end of each turn in the history, and goes back to a mark for history.go.
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync, rmSync, truncateSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

// If a file to edit is missing, Pi tries other spellings of these characters, and could edit a file that was not approved.
const respelled = /[^ -~]|'| [AP]M\./i;

// Resolves a path as Pi's built-in tools do.
function resolvePath(path: string, cwd: string): string {
  if (path === "~" || path.startsWith("~/")) return join(homedir(), path.slice(1));
  return resolve(cwd, path.startsWith("file://") ? fileURLToPath(path) : path);
}

function endsMidLine(file: string): boolean {
  const descriptor = openSync(file, "r");
  try {
    const { size } = fstatSync(descriptor);
    const last = Buffer.alloc(1);
    return size > 0 && readSync(descriptor, last, 0, 1, size - 1) === 1 && last.toString() !== "\n";
  } finally {
    closeSync(descriptor);
  }
}

// A write to a full disk leaves half a line in Pi's history. Pi would append its next entry to that line,
// and a later run could then read neither that entry nor, since each names its parent, any before it.
function protectHistory(pi: ExtensionAPI) {
  let saved = false; // True once Pi has written the whole file. From then on it only appends.

  pi.on("session_start", (_event, ctx) => {
    saved = existsSync(ctx.sessionManager.getSessionFile() ?? "");
    if (ctx.sessionManager.getBranch()[0]?.parentId) {
      ctx.ui.notify("Pi could not read the earlier part of its conversation, so it goes on without that history. Tell it what it needs to know.", "warning");
    }
  });

  const repair = (_event: unknown, { sessionManager }: ExtensionContext) => {
    const file = sessionManager.getSessionFile();
    if (!file || !existsSync(file)) return;
    saved ||= sessionManager.getEntries().some((entry) => entry.type === "message" && ["user", "assistant"].includes(entry.message.role));
    if (!saved) rmSync(file); // Pi's first write failed, and it tries again only if there is no file.
    else if (endsMidLine(file)) truncateSync(file, readFileSync(file).lastIndexOf("\n") + 1);
  };
  // Each of these events comes just before Pi writes to its history.
  pi.on("input", repair);
  pi.on("message_end", repair);
  pi.on("session_compact_failed", repair);
  pi.on("agent_settled", repair);
}

// Pi records trust by path, and has never seen a new worktree's path. So the worktree gets the trust of the user's checkout.
function inheritTrust(pi: ExtensionAPI) {
  const userDir = process.env.ANDON_USER_DIR;
  delete process.env.ANDON_USER_DIR; // The value would be wrong for another Pi that this one starts.

  pi.on("project_trust", async ({ cwd }) => {
    if (!userDir) return { trusted: "undecided" };
    const { ProjectTrustStore, getAgentDir } = await import("@earendil-works/pi-coding-agent");
    const store = new ProjectTrustStore(getAgentDir());
    const decision = store.get(userDir);
    if (decision !== null) return { trusted: decision ? "yes" : "no" };
    // Trust in a folder above the worktrees, such as the home folder, was not meant for this repo.
    const inherited = store.getEntry(cwd);
    return { trusted: inherited?.decision && !/\/worktrees(\/|$)/.test(inherited.path) ? "no" : "undecided" };
  });

  // In RPC mode, Pi skips an untrusted folder's files without asking or warning.
  pi.on("session_start", (_event, ctx) => {
    if (ctx.isProjectTrusted()) return;
    const fix = userDir ? `run pi in ${userDir} and use /trust` : "add --approve to its command in Andon's config";
    ctx.ui.notify(`Pi does not trust this folder, so it skipped the project's .pi files and skills. To load them, ${fix}; then stop and resume the session.`, "warning");
  });
}

export default function andon(pi: ExtensionAPI) {
  protectHistory(pi);
  inheritTrust(pi);

  // This keeps the turn open until an extension's prompt has been queued, or has started a run.
  pi.on("input", ({ source }, ctx) => {
    if (source === "extension") ctx.ui.setStatus("andon:prompt", "starting");
  });

  pi.on("tool_call", async ({ toolCallId: id, toolName: name, input }, ctx) => {
    // Another extension may have registered its own tool under the name of a built-in one.
    const builtin = pi.getAllTools().find((tool) => tool.name === name)?.sourceInfo.source === "builtin";
    let file: string | undefined;
    if (builtin && (name === "edit" || name === "write")) {
      const args = input as { path: string };
      args.path = args.path.replace(/^@/, "./@"); // Some versions of Pi would drop a leading @.
      file = resolvePath(args.path, ctx.cwd);
      if (name === "edit" && respelled.test(file) && !existsSync(file)) {
        return { block: true, reason: `There is no file ${file}. Spell its name exactly.` };
      }
    }
    const call = JSON.stringify({ id, name, builtin, file, input });
    const reply = await ctx.ui.input("andon:gate", call, { signal: ctx.signal });
    return reply === "allow" ? undefined : { block: true, reason: reply ?? "The call was not approved." };
  });

  pi.on("agent_settled", () => pi.appendEntry("andon:mark"));

  pi.registerCommand("andon-rewind", {
    handler: async (mark, ctx) => {
      // Navigating to a user's message takes the conversation to just before that message.
      const first = ctx.sessionManager.getEntries().find((entry) => entry.type === "message" && entry.message.role === "user");
      const target = mark.trim() || first?.id;
      if (target && (await ctx.navigateTree(target)).cancelled) return;
      pi.appendEntry("andon:rewound"); // This saves the new position, because a restarted Pi continues from the last entry.
    },
  });
}
