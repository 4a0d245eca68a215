// A Pi extension that puts every tool call to Andon, as a dialog that gate.go answers.
// Pi blocks the call if this throws, and won't start if this fails to load.
// It also marks each turn's end in the history, and goes back to a mark for history.go.
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync, rmSync, truncateSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

// If a file to edit is missing, Pi tries other spellings of these, and so other files.
const respelled = /[^ -~]|'| [AP]M\./i;

// Where Pi's own tools take a path to be.
function locate(path: string, cwd: string): string {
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
  let saved = false; // Pi has written the file whole, and only appends from now on.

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
  // Pi writes a message just after its message_end. The others come before its other writes.
  pi.on("input", repair);
  pi.on("message_end", repair);
  pi.on("session_compact_failed", repair);
  pi.on("agent_settled", repair);
}

// Pi goes by a folder's path, and a worktree's is new to it. So it is trusted as the user's own checkout is.
function mirrorTrust(pi: ExtensionAPI) {
  const userDir = process.env.ANDON_USER_DIR;
  delete process.env.ANDON_USER_DIR; // It says nothing of a Pi that this one starts.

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

  // In RPC mode Pi neither asks nor says so.
  pi.on("session_start", (_event, ctx) => {
    if (ctx.isProjectTrusted()) return;
    const fix = userDir ? `run pi in ${userDir} and use /trust` : "add --approve to its command in Andon's config";
    ctx.ui.notify(`Pi does not trust this folder, so it skipped the project's .pi files and skills. To load them, ${fix}; then stop and resume the session.`, "warning");
  });
}

export default function gate(pi: ExtensionAPI) {
  protectHistory(pi);
  mirrorTrust(pi);

  // This keeps the turn open until an extension's prompt has been queued, or has started a run.
  pi.on("input", ({ source }, ctx) => {
    if (source === "extension") ctx.ui.setStatus("andon:prompt", "starting");
  });

  pi.on("tool_call", async ({ toolCallId: id, toolName: name, input }, ctx) => {
    // An extension may have put a tool of its own under a harmless name.
    const builtin = pi.getAllTools().find((tool) => tool.name === name)?.sourceInfo.source === "builtin";
    let file: string | undefined;
    if (builtin && (name === "edit" || name === "write")) {
      const args = input as { path: string };
      args.path = args.path.replace(/^@/, "./@"); // Some versions of Pi would drop it.
      file = locate(args.path, ctx.cwd);
      if (name === "edit" && respelled.test(file) && !existsSync(file)) {
        return { block: true, reason: `There is no file ${file}. Spell its name exactly.` };
      }
    }
    const call = JSON.stringify({ id, name, builtin, file, input });
    const verdict = await ctx.ui.input("andon:gate", call, { signal: ctx.signal });
    return verdict === "allow" ? undefined : { block: true, reason: verdict ?? "The call was not approved." };
  });

  pi.on("agent_settled", () => pi.appendEntry("andon:mark"));

  pi.registerCommand("andon-rewind", {
    handler: async (mark, ctx) => {
      // To go to a user's message is to go to just before it.
      const first = ctx.sessionManager.getEntries().find((entry) => entry.type === "message" && entry.message.role === "user");
      const target = mark.trim() || first?.id;
      if (target && (await ctx.navigateTree(target)).cancelled) return;
      pi.appendEntry("andon:rewound"); // A new run goes on from the last entry.
    },
  });
}
