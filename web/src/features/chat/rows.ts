// Turns a conversation's events into the rows that the chat shows.
import type { LogEvent, PayloadOf } from "../../api/types";
import { describeAnswer, previewText } from "../../state/events/wording";

export type Message = PayloadOf<"message.created">;

export interface ToolRow {
  kind: "tool";
  key: string;
  call: PayloadOf<"tool.started">;
  result?: PayloadOf<"tool.finished">;
  /** Text that says how the call was approved or denied. */
  approval?: string;
  asking?: boolean;
}

export interface SentRow {
  kind: "sent";
  key: string;
  message: Message;
  /** The result of the delivery. It is undefined while the message is queued. */
  delivery?: PayloadOf<"message.settled">;
}

export type Row =
  | ToolRow
  | SentRow
  /** `text` is undefined while the agent is still writing. */
  | { kind: "message" | "thinking"; key: string; text?: string }
  | { kind: "plan"; key: string; steps: PayloadOf<"plan.updated">["steps"] }
  | { kind: "note"; key: string; title: string; detail?: string; failed?: boolean };

/** The types of event that the chat shows. A name without a dot stands for every type that starts with it. */
export const chatTypes = [
  "message.created",
  "message.settled",
  "thinking",
  "tool",
  "plan",
  "escalation",
  "agent.warned",
  "turn.retrying",
  "turn.finished",
  "session.ended",
  "session.resumed",
  "rewind.finished",
];

export const belongsInChat = ({ type }: LogEvent) => chatTypes.some((name) => `${type}.`.startsWith(`${name}.`));

/** Returns what a question said beyond its title, such as its options or a plan, followed by the full answer. */
function describeQuestion({ title, detail }: PayloadOf<"escalation.opened">, closed: PayloadOf<"escalation.closed">) {
  const more = (detail.startsWith(title) ? detail.slice(title.length) : detail).trim();
  const answer = closed.answer?.decision === "answer" ? `Answered: ${closed.answer.text}` : describeAnswer(closed);
  return more ? `${more}\n\n${answer}` : answer;
}

/**
 * Returns the rows for events that are ordered oldest first, and may start in the middle of a conversation.
 *
 * A user's message is in `queued` until its message.settled event, which reports the result of the delivery. Its row is
 * placed at that event, where the agent received the message. Open escalations have no row, because the status row
 * shows them. Events that the last rewind undid have no row either.
 */
export function rowsOf(events: readonly LogEvent[]): { settled: Row[]; queued: SentRow[] } {
  const rows = new Map<string, Row>();
  const queued = new Map<string, SentRow>();
  const asked = new Map<string, PayloadOf<"escalation.opened">>();
  let plan = "";

  const add = (row: Row) => rows.set(row.key, row);
  const amendTool = (id: string | undefined, change: Partial<ToolRow>) => {
    const row = rows.get(id ?? "");
    return row?.kind === "tool" && Object.assign(row, change);
  };

  const takenBack = events.findLast((event) => event.type === "rewind.finished")?.payload.taken_back ?? [];
  for (const { type, payload, seq } of events) {
    const isSent = type === "message.created" && payload.role === "user";
    if (!isSent && takenBack.some(({ after, through }) => after < seq && seq <= through)) {
      if (type === "message.settled") queued.delete(payload.id);
      continue;
    }
    const note = (title: string, detail?: string, { failed }: { failed?: boolean } = {}) =>
      add({ kind: "note", key: String(seq), title, detail, failed });
    switch (type) {
      case "message.created":
        // Resuming a session records an undelivered prompt again under the same id. The new attempt replaces the failed
        // one.
        rows.delete(payload.id);
        if (payload.role === "user") queued.set(payload.id, { kind: "sent", key: payload.id, message: payload });
        else add({ kind: "message", key: payload.id, text: payload.text });
        break;
      case "message.settled": {
        const row = queued.get(payload.id);
        if (row) add({ ...row, delivery: payload });
        queued.delete(payload.id);
        break;
      }
      case "thinking.created":
        add({ kind: "thinking", key: payload.id, text: payload.text });
        break;
      case "tool.started":
        add({ kind: "tool", key: payload.id, call: payload });
        break;
      case "tool.finished":
        amendTool(payload.id, { result: payload });
        break;
      case "tool.allowed": {
        const approval = payload.rule_id ? "Allowed by a rule" : "Approved automatically";
        const hasTool = amendTool(payload.tool_id, { approval });
        if (!hasTool) note(approval, previewText(payload.detail));
        break;
      }
      case "escalation.opened":
        asked.set(payload.id, payload);
        amendTool(payload.tool_id, { asking: true });
        break;
      case "escalation.closed": {
        const request = asked.get(payload.id);
        if (!request || request.kind === "alert" || request.cause) break;
        const approval = describeAnswer(payload);
        // One tool call can ask several questions, so each has a row of its own.
        if (request.kind === "question") {
          amendTool(request.tool_id, { asking: false });
          note(request.title, describeQuestion(request, payload));
          break;
        }
        const hasTool = amendTool(request.tool_id, { approval: payload.answer && approval, asking: false });
        if (!hasTool) note(request.title, `${previewText(request.detail)}\n${approval}`);
        break;
      }
      case "plan.updated":
        // A turn shows only its latest plan.
        rows.delete(plan);
        plan = String(seq);
        add({ kind: "plan", key: plan, steps: payload.steps });
        break;
      case "turn.retrying":
        note(`Trying again, attempt ${payload.attempt}`, payload.error);
        break;
      case "agent.warned":
        note("Warning", payload.text);
        break;
      case "turn.finished":
        plan = "";
        if (payload.outcome === "failed") note("The turn failed", payload.error, { failed: true });
        else if (payload.cause === "over_budget") note("The budget stopped the turn", payload.error);
        else if (payload.outcome === "cancelled") note("The turn was interrupted", payload.error);
        break;
      case "session.ended":
        for (const row of rows.values()) {
          if (row.kind === "tool") row.result ??= { id: row.key, outcome: "cancelled", output: "" };
        }
        note(`The session ended: ${payload.reason}`, payload.error, { failed: Boolean(payload.error) });
        break;
      case "session.resumed":
        note("The session was resumed");
        break;
      case "rewind.finished":
        note(
          payload.conversation
            ? "The files and the conversation were rewound"
            : "The files were rewound, and the conversation was not",
        );
        break;
    }
  }
  return { settled: [...rows.values()], queued: [...queued.values()] };
}

/** The row that shows the agent's current activity or open escalations. It comes before the queued messages. */
export const statusRow = { kind: "now", key: "now" } as const;
