import { expect, test } from "vitest";
import { sessionWith } from "../../state/events/fixtures.test-data";
import { pullRequestLink } from "./pull-request";

const landing = { id: "l", into: "main", failures: 0 };

test("a pull request is a link only to a web page", () => {
  const linkTo = (url: string) => pullRequestLink(sessionWith({ landing: { ...landing, state: "proposed", url } }));
  expect(linkTo("https://example.invalid/pull/1")).toBe("https://example.invalid/pull/1");
  for (const url of ["javascript:alert(1)//https://a", "data:text/html,x", "/pull/1"]) {
    expect(linkTo(url)).toBeUndefined();
  }
});
