import { expect, test } from "vitest";
import { commandsComeFirst } from "./order";

test.each([
  { typed: "", titles: ["Old"], commandsFirst: false },
  { typed: "sto", titles: ["Old"], commandsFirst: true },
  { typed: "stop", titles: ["Stop the leak"], commandsFirst: true },
  { typed: "st", titles: ["Stripe"], commandsFirst: false },
  { typed: "stop", titles: ["Stop"], commandsFirst: false },
])("“$typed” beside $titles puts commands first: $commandsFirst", ({ typed, titles, commandsFirst }) => {
  expect(commandsComeFirst(typed, titles, ["Stop this session"])).toBe(commandsFirst);
});
