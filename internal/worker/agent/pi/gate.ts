// A Pi extension that puts every tool call to Andon, as a dialog that gate.go answers.
// Pi blocks the call if this throws, and won't start if this fails to load.
// It also marks each turn's end in the history, and goes back to a mark for history.go.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

// If a file to edit is missing, Pi tries other spellings of these, and so other files.
const respelled = /[^ -~]|'| [AP]M\./i;

// Where Pi's own tools take a path to be.
function locate(path: string, cwd: string): string {
  if (path === "~" || path.startsWith("~/")) return join(homedir(), path.slice(1));
  return resolve(cwd, path.startsWith("file://") ? fileURLToPath(path) : path);
}

export default function gate(pi: ExtensionAPI) {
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

  // A worktree is a folder that Pi has never been told to trust, and in RPC mode it neither asks nor says so.
  pi.on("session_start", (_event, ctx) => {
    if (ctx.isProjectTrusted()) return;
    ctx.ui.notify("Pi does not trust this folder, so it skipped the project's .pi files and skills. To load them, add --approve to its command in Andon's config.", "warning");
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
