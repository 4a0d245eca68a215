import { expect, test } from "vitest";
import { created, logOf } from "../../state/events/fixtures.test-data";
import { axisOf, maxIdleLength } from "./axis";

const hour = 3_600_000;

test("an idle hour takes no more of the timeline than a short idle period", () => {
  const log = logOf(created, ["session.status", { status: "working" }], ["session.status", { status: "idle" }]);
  const times = [0, 0, 9 * maxIdleLength];
  const axis = axisOf(
    log.map((event, index) => ({ ...event, time: new Date(times[index] ?? 0).toISOString() })),
    hour,
  );
  expect([-5, 0, 9 * maxIdleLength, hour, 2 * hour].map(axis.positionOf)).toEqual([0, 0, 0.9, 1, 1]);
  for (const time of [0, maxIdleLength, hour / 2, hour]) expect(axis.timeAt(axis.positionOf(time))).toBe(time);
});
