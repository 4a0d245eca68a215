// What the page does with each type of event. The table covers the generated union of events, so a new type fails
// `npm run typecheck` until it has an entry here.
import type { EventType, LogEvent, PayloadOf, Session } from "../../api/types";
import { describeCheckpoint } from "../derived/checkpoints";
import { addUsage, formatCost, formatTokens } from "../derived/usage";
import { titleFromText } from "./title";
import { countOf, describeAnswer, describeSettings, landFailures, previewText, withCause } from "./wording";

interface EventHandler<Payload> {
  /** Returns the event's line in the Logs tab, the Recent events card and the timeline. */
  describe(payload: Payload, event: LogEvent): string;
  /**
   * Returns the fields of the session that the event changes, or undefined if the event does not apply to it. It must
   * do the same as the core's `session.Apply`, which matches-core.test.ts checks.
   */
  reduce(payload: Payload, session: Session, event: LogEvent): Partial<Session> | undefined;
  /** Returns whether the event's line is shown as a failure. By default it is not. */
  failed?(payload: Payload): boolean;
}

/** The `reduce` of an event that does not change the session. */
const ignore = () => undefined;

/** The `reduce` of an event that only advances the session's `seq` in the core. `finishedWorkId` depends on `seq`. */
const advanceSeq = () => ({});

/** The `reduce` of the events that add and delete a session, which `reduceSessions` handles itself. */
const handledByList = ignore;

const handlers: { [Type in EventType]: EventHandler<PayloadOf<Type>> } = {
  // The session's lifecycle
  "session.created": {
    describe: ({ agent, runtime }) => `Created with ${agent} on ${runtime}`,
    reduce: handledByList,
  },
  "session.waiting": {
    describe: ({ reason }) => `Queued: ${reason}`,
    reduce: ({ reason }) => ({ queue_reason: reason }),
  },
  "session.assigned": {
    describe: ({ worker }) => `Taken by worker ${worker}`,
    reduce: ({ worker }) => ({ status: "starting", worker, queue_reason: undefined }),
  },
  "session.preparing": {
    describe: ({ step }) => previewText(step) || "Prepared",
    reduce: ({ step }) => ({ activity: step || undefined }),
  },
  "session.launched": {
    describe: () => "Terminal opened",
    reduce: ({ capabilities, port, protocol }) => ({ capabilities, port, protocol }),
  },
  "session.configured": {
    describe: (settings) => `Set ${describeSettings(settings)}`,
    reduce: ({ approvals, budget_usd, no_budget }, session) => ({
      approvals: approvals ?? session.approvals,
      budget_usd: no_budget ? undefined : (budget_usd ?? session.budget_usd),
    }),
  },
  "session.status": {
    describe: ({ status, guessed }) => `Now ${status}${guessed ? ", guessed from its output" : ""}`,
    reduce: ({ status, guessed }) => ({ status, status_guessed: guessed }),
  },
  "stop.requested": { describe: () => "Asked to stop", reduce: advanceSeq },
  "session.ended": {
    describe: ({ reason, exit_code, error }) =>
      withCause(`Ended: ${reason}${reason === "exited" && exit_code ? ` with ${exit_code}` : ""}`, error),
    reduce: ({ reason, exit_code, error }, _session, { time }) => ({
      status: "ended",
      status_guessed: false,
      activity: undefined,
      queue_reason: undefined,
      ended_at: time,
      end_reason: reason,
      exit_code,
      error,
    }),
    failed: ({ error }) => Boolean(error),
  },
  "session.resumed": {
    describe: () => "Resumed",
    reduce: () => ({
      status: "queued",
      finished: false,
      last_turn: undefined,
      ended_at: undefined,
      end_reason: undefined,
      exit_code: undefined,
      error: undefined,
    }),
  },
  "removal.requested": { describe: () => "Asked to be removed", reduce: ignore },
  "session.removed": { describe: () => "Removed", reduce: handledByList },

  // The worktree, and jobs that run in it
  "worktree.created": {
    describe: ({ worktree }) => `Worktree made on ${worktree.branch}`,
    reduce: ({ repo, worktree, notices }) => ({ repo, worktree, notices: notices ?? [] }),
  },
  "worktree.changed": {
    describe: ({ files, additions, deletions }) => `${countOf(files, "file")} changed, +${additions} −${deletions}`,
    reduce: (changes) => ({ changes }),
  },
  "repo.moved": {
    describe: ({ repo }) => `Repository moved to ${repo}`,
    reduce: ({ repo }) => ({ repo }),
  },
  "file.written": { describe: ({ length, path }) => `Wrote ${countOf(length, "byte")} to ${path}`, reduce: ignore },
  "job.started": { describe: ({ command }) => `Job started: ${previewText(command.join(" "))}`, reduce: ignore },
  "job.finished": {
    describe: ({ state, exit_code, error }) => withCause(`Job ${state}${exit_code ? ` with ${exit_code}` : ""}`, error),
    reduce: ignore,
    failed: ({ state }) => state === "failed",
  },

  // Messages and typing
  "message.created": {
    describe: ({ role, text }) => `${role === "user" ? "Message" : "Reply"}: ${previewText(text)}`,
    reduce: ({ role }) => (role === "user" ? { finished: false } : undefined),
  },
  "message.dispatched": { describe: () => "Message on its way", reduce: advanceSeq },
  "message.settled": {
    describe: ({ state, error }) => withCause(`Message ${state}`, error),
    reduce: advanceSeq,
    failed: ({ state }) => state !== "delivered",
  },
  "input.sent": {
    // Input that was delivered is described in groups: see log-entries.ts.
    describe: ({ failed }) => withCause("Input not delivered", failed),
    reduce: ignore,
    failed: ({ failed }) => Boolean(failed),
  },

  // The agent's turns
  "turn.started": {
    describe: () => "Turn started",
    reduce: (_payload, { turns }) => ({ finished: false, last_turn: undefined, turns: (turns ?? 0) + 1 }),
  },
  "turn.retrying": {
    describe: ({ attempt, error }) => withCause(`Trying again, attempt ${attempt}`, error),
    reduce: ignore,
  },
  "turn.cancelled": { describe: () => "Interrupted", reduce: advanceSeq },
  "turn.finished": {
    describe: ({ outcome, error }) => withCause(`Turn ${outcome}`, error),
    reduce: (turn) => ({ last_turn: turn, activity: undefined }),
    failed: ({ outcome }) => outcome === "failed",
  },
  "work.finished": {
    describe: () => "Work finished",
    reduce: () => ({ finished: true }),
  },
  "thinking.created": { describe: ({ text }) => `Thought: ${previewText(text)}`, reduce: ignore },
  "tool.started": {
    describe: ({ name, title }) => `${name}: ${previewText(title)}`,
    reduce: ({ title }) => ({ activity: title }),
  },
  "tool.finished": {
    describe: ({ outcome, edits }) => `Tool ${outcome}${edits ? `, ${countOf(edits.length, "file")} edited` : ""}`,
    reduce: ignore,
    failed: ({ outcome }) => outcome === "failed",
  },
  "plan.updated": {
    describe({ steps }) {
      const completed = steps.filter(({ status }) => status === "completed");
      return `Plan: ${completed.length} of ${countOf(steps.length, "step")} done`;
    },
    reduce: ignore,
  },
  "usage.added": {
    describe: (usage) => `Used ${formatTokens(usage)}, cost ${formatCost(usage)}`,
    reduce: (usage, session) => ({ usage: addUsage(session.usage, usage) }),
  },
  "model.changed": {
    describe: ({ model }) => `Model is ${model}`,
    reduce: ({ model }) => ({ model }),
  },
  "models.listed": { describe: ({ models }) => `Offers ${countOf(models.length, "model")}`, reduce: ignore },
  "agent.warned": { describe: ({ text }) => `Warning: ${previewText(text)}`, reduce: ignore },

  // Escalations and approval rules
  "escalation.opened": {
    describe: ({ title, detail }) => (detail && detail !== title ? `${title}: ${previewText(detail)}` : title),
    reduce: ({ id, kind, title, cause }, { waiting }) => ({ waiting: [...waiting, { id, kind, title, cause }] }),
  },
  "escalation.closed": {
    describe: describeAnswer,
    reduce: (closed, { waiting }) => ({ waiting: waiting.filter(({ id }) => id !== closed.id) }),
  },
  "tool.allowed": {
    describe: ({ rule_id, detail, title }) =>
      `Allowed ${rule_id ? "by a rule" : "automatically"}: ${previewText(detail || title)}`,
    reduce: ignore,
  },
  "rule.added": {
    describe: ({ scope, subject }) => `Always allowed in this ${scope}: ${previewText(subject.target)}`,
    reduce: ignore,
  },
  "rule.removed": { describe: () => "Rule removed", reduce: ignore },

  // Beads
  "bead.assigned": {
    describe: ({ id, title }) => `Assigned ${id}: ${previewText(title)}`,
    reduce({ id, title, priority, repo }, session) {
      // A session that was given no title is named after its bead: first the bead's id, then the bead's title.
      const defaultTitle = session.assignment ? titleFromText(session.assignment.title) : session.bead;
      return {
        assignment: { id, title, priority },
        bead: id,
        repo: repo || session.repo,
        title: (session.title === defaultTitle && titleFromText(title)) || session.title,
      };
    },
  },
  "bead.touched": {
    describe: ({ id, action }) => `Bead ${id} ${action === "commented" ? "commented on" : action}`,
    reduce: ignore,
  },
  "dispatch.configured": {
    describe: ({ paused, enabled, repo }) => `Dispatch is ${paused ? "paused" : enabled ? "on" : "off"} in ${repo}`,
    reduce: ignore,
  },

  // Review and landing
  "comment.saved": {
    describe: ({ path, line, text }) => `Comment on ${path}:${line}: ${previewText(text)}`,
    reduce: ignore,
  },
  "comment.removed": { describe: () => "Comment removed", reduce: ignore },
  "review.sent": {
    describe: ({ comment_ids }) => `Review sent, with ${countOf(comment_ids.length, "comment")}`,
    reduce: ignore,
  },
  "conflicts.changed": {
    describe({ conflicts }) {
      const paths = [...new Set(conflicts.flatMap(({ paths }) => paths))];
      return paths.length > 0 ? `Will conflict in ${previewText(paths.join(", "))}` : "No longer conflicts";
    },
    reduce: ({ conflicts }) => ({ conflicts: conflicts ?? [] }),
  },
  "land.requested": {
    describe: ({ pull_request, into, strategy }) =>
      pull_request ? `Asked for a pull request into ${into}` : `Queued to land on ${into}, by ${strategy}`,
    reduce: ({ id, into }, { landing }) => ({
      landing: { id, state: "queued", into: into ?? "", failures: landing?.failures ?? 0 },
    }),
  },
  "land.started": {
    describe: () => "Checking the merged result",
    reduce: (_payload, { landing }) => landing && { landing: { ...landing, state: "checking" } },
  },
  "land.succeeded": {
    describe: ({ into, commit }) => `Landed on ${into} as ${commit.slice(0, 7)}`,
    reduce({ into, commit }, { landing, landed_on_base, worktree }) {
      if (!landing) return undefined;
      const base = worktree?.base;
      return {
        landed: true,
        landed_on_base: landed_on_base || !base || base === into || undefined,
        landing: { ...landing, state: "landed", commit, failures: 0 },
      };
    },
  },
  "land.proposed": {
    describe: ({ url }) => `Pull request opened: ${url}`,
    reduce: ({ url }, { landing }) => landing && { landing: { ...landing, state: "proposed", url, failures: 0 } },
  },
  "land.failed": {
    describe: ({ reason, paths, output }) =>
      withCause(`Did not land: ${landFailures[reason]}`, previewText(paths?.join(", ") || output.trim())),
    reduce: ({ reason }, { landing }) =>
      landing && { landing: { ...landing, state: "failed", reason, failures: landing.failures + 1 } },
    failed: () => true,
  },

  // Checkpoints and rewinds
  "checkpoint.created": {
    describe: (checkpoint) =>
      withCause(
        describeCheckpoint(checkpoint),
        checkpoint.left_out && `without ${previewText(checkpoint.left_out.join(", "))}`,
      ),
    reduce: ({ id }) => ({ checkpoint: id }),
  },
  "rewind.requested": {
    describe: () => "Asked to rewind",
    reduce: () => ({ rewinding: true }),
  },
  "rewind.started": { describe: () => "Files saved, and being rewound", reduce: advanceSeq },
  "rewind.finished": {
    describe: ({ conversation }) => `Rewound the files${conversation ? " and the conversation" : ""}`,
    reduce: (rewound) => ({
      rewinding: false,
      rewound,
      checkpoint: rewound.checkpoint,
      taken_back: rewound.taken_back,
    }),
  },
  "rewind.failed": {
    describe: ({ error }) => withCause("Could not rewind", error),
    reduce: () => ({ rewinding: false }),
    failed: () => true,
  },

  // Races
  "race.started": { describe: ({ title }) => `Race started: ${previewText(title)}`, reduce: ignore },
  "race.pinned": { describe: ({ commit }) => `Races from ${commit.slice(0, 7)}`, reduce: advanceSeq },
  "race.picked": {
    describe: ({ winner }, { session_id }) => (winner === session_id ? "Picked to land" : "Another entrant was picked"),
    reduce: advanceSeq,
  },
  "check.started": { describe: () => "Check started", reduce: advanceSeq },
  "check.finished": {
    describe: ({ passed }) =>
      passed === null ? "Finished, with no check to run" : `Check ${passed ? "passed" : "failed"}`,
    reduce: advanceSeq,
    failed: ({ passed }) => passed === false,
  },

  // Workers and tokens
  "worker.drained": {
    describe: ({ worker, draining }) => `Worker ${worker} ${draining ? "is draining" : "takes sessions again"}`,
    reduce: ignore,
  },
  "worker.forgotten": { describe: ({ worker }) => `Worker ${worker} forgotten`, reduce: ignore },
  "token.created": { describe: ({ name, role }) => `Token made for ${name}, as ${role}`, reduce: ignore },
  "token.revoked": { describe: ({ name }) => `Token of ${name} revoked`, reduce: ignore },
};

/** Returns undefined for an event that this page does not know, which a newer core can send. */
function handlerOf({ type }: LogEvent): EventHandler<unknown> | undefined {
  return handlers[type];
}

/** Returns one line of text for an event. An unknown event is shown as its type. */
export function describeEvent(event: LogEvent): string {
  return handlerOf(event)?.describe(event.payload, event) ?? event.type;
}

/** Returns whether an event reports a failure. */
export function isFailure(event: LogEvent): boolean {
  return handlerOf(event)?.failed?.(event.payload) ?? false;
}

/** Returns the fields of a session that an event changes, or undefined if the event does not apply to it. */
export function changedFields(session: Session, event: LogEvent): Partial<Session> | undefined {
  return handlerOf(event)?.reduce(event.payload, session, event);
}
