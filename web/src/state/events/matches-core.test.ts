// The page and the core each compute the sessions from the events. These tests check that the results are the same.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import type { Escalation, LogEvent, Session } from "../../api/types";
import { reduceEscalations } from "./reduce-escalations";
import { reduceSessions } from "./reduce-sessions";

interface Listing {
  sessions: Session[];
  escalations: Escalation[];
  /** The seq of the first event after the listing's cursor. */
  from: number;
}

/** Set HISTORY_SEEDS=7,8,9 to try other histories. */
const seeds = (process.env.HISTORY_SEEDS ?? "1,2").split(",");

/** Returns JSON with sorted keys and no empty fields, which the core omits where the page may have false or zero. */
const normalize = (value: unknown) =>
  JSON.stringify(value, (key, part) => {
    if (key === "exit_code" || key === "cost_usd") return part;
    if (part?.constructor === Object)
      return Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)));
    return !part || (key && part.length === 0) ? undefined : part;
  });

function expectSame(reduced: Iterable<unknown>, listed: unknown[], events: LogEvent[]) {
  const [ours, theirs] = [normalize([...reduced]), normalize(listed)];
  if (ours === theirs) return;
  const last = events.slice(-20).map(({ type }) => type);
  expect(JSON.parse(ours), `after ${last.join(", ")}`).toEqual(JSON.parse(theirs));
}

describe.each(seeds)("history %s of the real core", (seed) => {
  let events: LogEvent[];
  let listings: Listing[];
  beforeAll(async () => {
    const options = { cwd: join(import.meta.dirname, "../../../.."), maxBuffer: 1 << 28 };
    const { stdout } = await promisify(execFile)("go", ["run", "./e2e/harness/histories", "-seed", seed], options);
    ({ events, listings } = JSON.parse(stdout));
    expect(new Set(events.map(({ type }) => type)).size).toBeGreaterThan(25);
  }, 600_000);

  const between = (from: number, to: Listing) => events.filter(({ seq }) => from <= seq && seq < to.from);
  const sessionsAfter = ({ sessions }: Listing, later: LogEvent[]) =>
    reduceSessions(new Map(sessions.map((session) => [session.id, session])), later).values();

  test("applying the events after a listing produces the next listing", () => {
    for (const [index, next] of listings.slice(1).entries()) {
      const later = between(listings[index].from, next);
      expectSame(sessionsAfter(listings[index], later), next.sessions, later);
    }
  });

  test("replaying events onto any earlier listing produces the latest one, even events that it already includes", () => {
    const last = listings[listings.length - 1];
    const start = { sessions: [], escalations: [], from: 0 };
    for (const [index, listing] of [start, ...listings.filter((_, index) => index % 5 === 0)].entries()) {
      const later = between(listing.from - (index % 40), last);
      expectSame(sessionsAfter(listing, later), last.sessions, later);
      expectSame(reduceEscalations(listing.escalations, later), last.escalations, later);
    }
  });
});
