/** Returns the prompt line that makes the fake ACP agent ask for approval of a command. */
export function approvalRequest(command: string) {
  const toolCall = { toolCallId: command, kind: "execute", title: command, rawInput: { command } };
  const options = ["allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
  return `ask ${JSON.stringify({ sessionId: "only", toolCall, options })}`;
}

export const numberedLines = (name: string, count: number) =>
  Array.from({ length: count }, (_, n) => `${name} ${n}\n`).join("");
