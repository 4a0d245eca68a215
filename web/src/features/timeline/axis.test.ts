import { expect, test } from "vitest";
import { created, logOf } from "../../state/events/fixtures.test-data";
import { axisOf, longestRest } from "./axis";

const hour = 3_600_000;

test("an hour's rest takes no more of the strip than a short one", () => {
  const log = logOf(created, ["session.status", { status: "working" }], ["session.status", { status: "idle" }]);
  const times = [0, 0, 9 * longestRest];
  const axis = axisOf(
    log.map((event, at) => ({ ...event, time: new Date(times[at] ?? 0).toISOString() })),
    hour,
  );
  expect([-5, 0, 9 * longestRest, hour, 2 * hour].map(axis.placeOf)).toEqual([0, 0, 0.9, 1, 1]);
  for (const time of [0, longestRest, hour / 2, hour]) expect(axis.timeAt(axis.placeOf(time))).toBe(time);
});
