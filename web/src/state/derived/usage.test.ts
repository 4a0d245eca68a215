import { expect, test } from "vitest";
import { sessionWith } from "../events/fixtures.test-data";
import { addUsage, describeTotal, formatCost, noUsage } from "./usage";

const costing = (cost_usd: number | null) =>
  sessionWith({ usage: { input_tokens: 900, output_tokens: 100, cost_usd } });

test("an unknown cost is not zero, and a small one is not either", () => {
  const costs = [null, 0, 0.0045, 12.5].map((cost_usd) => formatCost({ ...noUsage, cost_usd }));
  expect(costs).toEqual(["unknown", "$0.00", "$0.0045", "$12.50"]);
});

test("a total says how many agents it leaves out", () => {
  const shell = sessionWith({ agent: "shell" });
  expect(describeTotal([shell])).toBeUndefined();
  expect(describeTotal([costing(1), costing(0.5), shell])?.short).toBe("$1.50 in all");
  expect(describeTotal([costing(1), costing(null), shell])?.short).toBe("$1.00 + 1 unknown");
  expect(describeTotal([costing(null)])?.short).toBe("1K tokens, cost unknown");
});

test("a cost that leaves out unpriced tokens is marked, in either order and in the total", () => {
  const [priced, unpriced] = [costing(1).usage, costing(null).usage];
  expect([addUsage(priced, unpriced), addUsage(unpriced, priced), addUsage(noUsage, priced)].map(formatCost)).toEqual([
    "≥ $1.00",
    "≥ $1.00",
    "$1.00",
  ]);
  expect(describeTotal([sessionWith({ usage: addUsage(priced, unpriced) }), costing(1)])?.short).toBe("≥ $2.00 in all");
});
