// Andon's plugin for OpenCode. It asks Andon before a command or a write runs, and reports
// the cost of each request to the model and whether OpenCode is busy. plugin.go is the other side.
import { spawn } from "node:child_process";
import { json } from "node:stream/consumers";

// Sends a message to Andon and returns the answer. If there is none it throws, which stops the tool that was asked about.
function send(message) {
  const hook = spawn(process.env.ANDON_HOOK_PROGRAM, ["hook"], { stdio: ["pipe", "pipe", "ignore"] });
  hook.on("error", () => {});
  hook.stdin.on("error", () => {});
  hook.stdin.end(JSON.stringify(message));
  return json(hook.stdout).catch(() => {
    throw new Error("Andon could not be asked for approval: the input may be too large.");
  });
}

const needsApproval = new Set(["bash", "write", "edit", "multiedit", "apply_patch"]);

// How long OpenCode must be idle before that is reported. A plugin may prompt a session that has just
// gone idle, and the end of a background sub-agent always prompts its parent.
const idleDelayMs = { main: 500, subAgent: 5000 };

// Reports whether any of OpenCode's sessions is busy: the main one, or a sub-agent's.
function watchActivity() {
  const busy = new Set();
  const subAgents = new Set();
  let error, idleTimer;
  let lastSent = Promise.resolve();
  const sendInOrder = (message) => {
    lastSent = lastSent.then(() => send(message)).catch(() => {});
    return lastSent;
  };
  return {
    // OpenCode waits for this, so Andon knows that it is busy before the prompt gets its response.
    beforeRequest: (sessionID) => busy.has(sessionID) && sendInOrder({ event: "busy" }),
    follow(type, { sessionID, status, info, error: failure }) {
      if (type === "session.created" && info.parentID) subAgents.add(info.id);
      if (type === "session.error" && !subAgents.has(sessionID)) error = failure?.data?.message ?? failure?.name;
      if (type !== "session.status") return;
      if (status.type !== "idle") {
        clearTimeout(idleTimer);
        busy.add(sessionID);
        if (!subAgents.has(sessionID)) error = undefined;
      } else if (busy.delete(sessionID) && busy.size === 0) {
        const delay = subAgents.has(sessionID) ? idleDelayMs.subAgent : idleDelayMs.main;
        idleTimer = setTimeout(() => sendInOrder({ event: "idle", error }), delay);
      }
    },
  };
}

export const Andon = async ({ client }) => {
  await send({ event: "loaded" });
  const activity = watchActivity();
  return {
    "chat.params": async ({ sessionID }) => {
      await activity.beforeRequest(sessionID);
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!needsApproval.has(tool)) return;
      const { allow, reason } = await send({ event: "tool", sessionID, callID, tool, tool_input: args });
      if (!allow) throw new Error(reason);
    },

    event: async ({ event: { type, properties } }) => {
      activity.follow(type, properties);
      if (type === "message.part.updated" && properties.part.type === "step-finish") {
        await send({ event: "step", cost: properties.part.cost, tokens: properties.part.tokens });
      }
      if (type === "permission.asked") {
        const { id, sessionID, permission, metadata, patterns, tool } = properties;
        const input = { patterns, ...metadata };
        const { allow } = await send({ event: "permission", sessionID, callID: tool?.callID, tool: permission, tool_input: input });
        if (allow === undefined) return;
        await client.postSessionIdPermissionsPermissionId({
          path: { id: sessionID, permissionID: id },
          body: { response: allow ? "once" : "reject" },
        });
      }
    },
  };
};
