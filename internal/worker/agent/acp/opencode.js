// Andon's plugin for OpenCode. It puts commands and writes to the session's
// desk before they run, and tells it what each request to the model cost.
import { spawn } from "node:child_process";
import { json } from "node:stream/consumers";

// Fails if the desk gives no answer, and so stops the tool that was asked about.
function tell(message) {
  const hook = spawn(process.env.ANDON_HOOK_PROGRAM, ["hook"], { stdio: ["pipe", "pipe", "ignore"] });
  hook.on("error", () => {});
  hook.stdin.on("error", () => {});
  hook.stdin.end(JSON.stringify(message));
  return json(hook.stdout).catch(() => {
    throw new Error("Andon could not be asked for leave: the input may be too large.");
  });
}

const gated = new Set(["bash", "write", "edit", "multiedit", "apply_patch"]);

export const Andon = async ({ client }) => {
  await tell({ event: "loaded" });
  return {
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!gated.has(tool)) return;
      const { allow, reason } = await tell({ event: "tool", sessionID, callID, tool, tool_input: args });
      if (!allow) throw new Error(reason);
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "message.part.updated" && properties.part.type === "step-finish") {
        await tell({ event: "step", cost: properties.part.cost, tokens: properties.part.tokens });
      }
      if (type === "permission.asked") {
        const { id, sessionID, permission, metadata, patterns, tool } = properties;
        const input = { patterns, ...metadata };
        const { allow } = await tell({ event: "permission", sessionID, callID: tool?.callID, tool: permission, tool_input: input });
        if (allow === undefined) return;
        await client.postSessionIdPermissionsPermissionId({
          path: { id: sessionID, permissionID: id },
          body: { response: allow ? "once" : "reject" },
        });
      }
    },
  };
};
