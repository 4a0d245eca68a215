// The log, in words.

import type { LogEvent, PayloadOf } from "../../api/types";
import { describeCheckpoint } from "../derived/checkpoints";
import { costOf, dollars, tokensOf } from "../derived/usage";

/** One line of a session's history: an event, or a run of input audits. */
export interface Entry {
  /** The oldest event's seq, which stays the same while a run grows. */
  key: string;
  events: [LogEvent, ...LogEvent[]];
  text: string;
  failed: boolean;
}

/** Turns events, newest first, into lines. */
export function entriesOf(events: readonly LogEvent[]): Entry[] {
  const runs: Entry["events"][] = [];
  for (const event of events) {
    const run = runs.at(-1);
    if (run && isTyping(run[0]) && isTyping(event) && run[0].actor === event.actor) run.push(event);
    else runs.push([event]);
  }
  return runs.map((run) => ({
    key: String(run.at(-1)?.seq),
    events: run,
    text: isTyping(run[0]) ? describeTyping(run) : describe(run[0]),
    failed: hasFailed(run[0]),
  }));
}

function isTyping(event: LogEvent) {
  return event.type === "input.sent" && !event.payload.failed;
}

function hasFailed({ type, payload }: LogEvent): boolean {
  if (type === "input.sent") return Boolean(payload.failed);
  if (type === "message.settled") return payload.state !== "delivered";
  if (type === "turn.finished" || type === "tool.finished") return payload.outcome === "failed";
  if (type === "land.failed" || type === "rewind.failed") return true;
  if (type === "check.finished") return payload.passed === false;
  if (type === "job.finished") return payload.state === "failed";
  return type === "session.ended" && Boolean(payload.error);
}

function describeTyping(run: LogEvent[]): string {
  const inputs = run.flatMap((event) => (event.type === "input.sent" ? [event.payload] : []));
  const bytes = inputs.reduce((sum, { length }) => sum + length, 0);
  const control = [...new Set(inputs.flatMap((input) => input.control ?? []))];
  const total = `${count(inputs.length, "input")}, ${count(bytes, "byte")}`;
  return control.length > 0 ? `${total}, with ${control.join(", ")}` : total;
}

export function describe(event: LogEvent): string {
  const { type, payload } = event;
  switch (type) {
    case "session.created":
      return `Created with ${payload.agent} on ${payload.runtime}`;
    case "session.waiting":
      return `Queued: ${payload.reason}`;
    case "session.preparing":
      return gist(payload.step) || "Prepared";
    case "session.assigned":
      return `Taken by worker ${payload.worker}`;
    case "worktree.created":
      return `Worktree made on ${payload.worktree.branch}`;
    case "worktree.changed":
      return `${count(payload.files, "file")} changed, +${payload.additions} −${payload.deletions}`;
    case "session.launched":
      return "Terminal opened";
    case "session.status":
      return `Now ${payload.status}${payload.guessed ? ", going by its output" : ""}`;
    case "turn.cancelled":
      return "Interrupted";
    case "stop.requested":
      return "Asked to stop";
    case "session.ended":
      return withCause(
        `Ended: ${payload.reason}${payload.reason === "exited" && payload.exit_code ? ` with ${payload.exit_code}` : ""}`,
        payload.error,
      );
    case "session.resumed":
      return "Resumed";
    case "removal.requested":
      return "Asked to be removed";
    case "session.removed":
      return "Removed";
    case "message.created":
      return `${payload.role === "user" ? "Message" : "Reply"}: ${gist(payload.text)}`;
    case "message.dispatched":
      return "Message on its way";
    case "message.settled":
      return withCause(`Message ${payload.state}`, payload.error);
    case "input.sent":
      return withCause("Input not delivered", payload.failed);
    case "session.configured":
      return `Set ${describeSettings(payload)}`;
    case "job.started":
      return `Job started: ${gist(payload.command.join(" "))}`;
    case "job.finished":
      return withCause(`Job ${payload.state}${payload.exit_code ? ` with ${payload.exit_code}` : ""}`, payload.error);
    case "file.written":
      return `Wrote ${count(payload.length, "byte")} to ${payload.path}`;
    default:
      return describeAgent(event) ?? describeWork(event) ?? describeTimeline(event) ?? type; // from a later release
  }
}

function describeAgent({ type, payload }: LogEvent): string | undefined {
  switch (type) {
    case "turn.started":
      return "Turn started";
    case "turn.retrying":
      return withCause(`Trying again, attempt ${payload.attempt}`, payload.error);
    case "turn.finished":
      return withCause(`Turn ${payload.outcome}`, payload.error);
    case "work.finished":
      return "Work finished";
    case "thinking.created":
      return `Thought: ${gist(payload.text)}`;
    case "tool.started":
      return `${payload.name}: ${gist(payload.title)}`;
    case "tool.allowed":
      return `Allowed ${payload.rule_id ? "by a rule" : "automatically"}: ${gist(payload.detail || payload.title)}`;
    case "tool.finished":
      return `Tool ${payload.outcome}${payload.edits ? `, ${count(payload.edits.length, "file")} edited` : ""}`;
    case "plan.updated":
      return `Plan: ${payload.steps.filter(({ status }) => status === "completed").length} of ${count(payload.steps.length, "step")} done`;
    case "usage.added":
      return `Used ${tokensOf(payload)}, cost ${costOf(payload)}`;
    case "model.changed":
      return `Model is ${payload.model}`;
    case "models.listed":
      return `Offers ${count(payload.models.length, "model")}`;
    case "agent.warned":
      return `Warning: ${gist(payload.text)}`;
    case "escalation.opened":
      return payload.detail && payload.detail !== payload.title
        ? `${payload.title}: ${gist(payload.detail)}`
        : payload.title;
    case "escalation.closed":
      return describeAnswer(payload);
    case "rule.added":
      return `Always allowed in this ${payload.scope}: ${gist(payload.subject.target)}`;
    case "rule.removed":
      return "Rule removed";
    default:
      return undefined;
  }
}

function describeWork({ type, payload }: LogEvent): string | undefined {
  switch (type) {
    case "bead.assigned":
      return `Assigned ${payload.id}: ${gist(payload.title)}`;
    case "bead.touched":
      return `Bead ${payload.id} ${payload.action === "commented" ? "commented on" : payload.action}`;
    case "conflicts.changed": {
      const paths = [...new Set(payload.conflicts.flatMap(({ paths }) => paths))];
      return paths.length > 0 ? `Will conflict in ${gist(paths.join(", "))}` : "No longer conflicts";
    }
    case "comment.saved":
      return `Comment on ${payload.path}:${payload.line}: ${gist(payload.text)}`;
    case "comment.removed":
      return "Comment removed";
    case "review.sent":
      return `Review sent, with ${count(payload.comment_ids.length, "comment")}`;
    case "land.requested":
      return payload.pull_request
        ? `Asked for a pull request into ${payload.into}`
        : `Queued to land on ${payload.into}, by ${payload.strategy}`;
    case "land.started":
      return "Merged aside, and being checked";
    case "land.succeeded":
      return `Landed on ${payload.into} as ${payload.commit.slice(0, 7)}`;
    case "land.proposed":
      return `Pull request opened: ${payload.url}`;
    case "land.failed":
      return withCause(
        `Did not land: ${landFailures[payload.reason]}`,
        gist(payload.paths?.join(", ") || payload.output.trim()),
      );
    case "dispatch.configured":
      return `Dispatch is ${payload.paused ? "paused" : payload.enabled ? "on" : "off"} in ${payload.repo}`;
    default:
      return undefined;
  }
}

function describeTimeline({ type, payload, session_id }: LogEvent): string | undefined {
  switch (type) {
    case "checkpoint.created":
      return withCause(describeCheckpoint(payload), payload.left_out && `without ${gist(payload.left_out.join(", "))}`);
    case "rewind.requested":
      return "Asked to rewind";
    case "rewind.started":
      return "Files saved, and being rewound";
    case "rewind.finished":
      return `Rewound the files${payload.conversation ? " and the conversation" : ""}`;
    case "rewind.failed":
      return withCause("Could not rewind", payload.error);
    case "race.started":
      return `Race started: ${gist(payload.title)}`;
    case "race.pinned":
      return `Races from ${payload.commit.slice(0, 7)}`;
    case "race.picked":
      return payload.winner === session_id ? "Picked to land" : "Another entrant was picked";
    case "check.started":
      return "Check started";
    case "check.finished":
      return payload.passed === null
        ? "Finished, with no check to run"
        : `Check ${payload.passed ? "passed" : "failed"}`;
    case "worker.drained":
      return `Worker ${payload.worker} ${payload.draining ? "is draining" : "takes sessions again"}`;
    case "worker.forgotten":
      return `Worker ${payload.worker} forgotten`;
    case "token.created":
      return `Token made for ${payload.name}, as ${payload.role}`;
    case "token.revoked":
      return `Token of ${payload.name} revoked`;
    default:
      return undefined;
  }
}

const landFailures = {
  conflict: "it conflicts with the base",
  check: "the check failed",
  dirty_base: "a checkout has changes in the way",
  changed: "the work changed after its review",
  secrets: "it has new files that look like secrets",
  empty: "there was nothing to land",
  error: "something went wrong",
};

const decisions = { approve: "Approved", deny: "Denied", answer: "Answered" };

export function describeAnswer({ state, answer }: PayloadOf<"escalation.closed">): string {
  if (!answer) return state === "answered" ? "Answered" : "No longer needs an answer";
  return decisions[answer.decision] + (answer.text ? `: ${gist(answer.text)}` : "");
}

function describeSettings({ model, approvals, budget_usd, no_budget }: PayloadOf<"session.configured">): string {
  return [
    model && `the model to ${model}`,
    approvals && `approvals to ${approvals}`,
    budget_usd && `the budget to ${dollars(budget_usd)}`,
    no_budget && "the budget to none",
  ]
    .filter(Boolean)
    .join(", ");
}

/** The start of an agent's text, for one line. A bidi control in it could make a command read as another. */
export const gist = (text: string) => text.slice(0, 500).replace(/\p{Bidi_Control}/gu, "\ufffd");

const withCause = (text: string, cause?: string) => (cause ? `${text} (${cause})` : text);
const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;
