import fc from "fast-check";
import { expect, test } from "vitest";
import { momentLink, sessionLink, terminalLink } from "./links";
import { parseMoment, parseRoute } from "./route";
import { formatMoment } from "./shown-moment";

function follow(link: string) {
  const { pathname, search } = new URL(link, "http://localhost");
  return parseRoute(pathname, search);
}

const text = fc.string({ unit: fc.oneof(fc.constantFrom(..."&=+%#?/ "), fc.string({ unit: "binary", maxLength: 1 })) });
const word = text.filter(Boolean);
const time = fc.integer({ min: 0, max: Date.UTC(2200, 0) });

test("a link parses to the route that it was made from", () => {
  fc.assert(
    fc.property(word, word, (sessionId, tab) => {
      expect(follow(sessionLink(sessionId, tab))).toEqual({ view: "workspace", sessionId, tab });
    }),
  );
  expect(follow(terminalLink("k3f9x2"))).toEqual({ view: "terminal", sessionId: "k3f9x2" });
});

test("a moment survives a round trip through its link", () => {
  const property = fc.property(time, fc.option(fc.maxSafeNat(), { nil: undefined }), (time, seq) => {
    const { at = "" } = follow(momentLink("s", formatMoment({ time, seq })));
    expect(parseMoment(at)).toEqual(seq === undefined ? { time } : { seq });
  });
  fc.assert(property);
});

test("a time that is typed into the address keeps its zone, though a plus sign reads as a space there", () => {
  const property = fc.property(
    time,
    fc.integer({ min: -12, max: 14 }),
    fc.constantFrom("T", " "),
    (time, hours, between) => {
      const zone = `${hours < 0 ? "-" : "+"}${String(Math.abs(hours)).padStart(2, "0")}:00`;
      const typed = new Date(time + hours * 3_600_000).toISOString().replace("Z", zone).replace("T", between);
      expect(parseMoment(follow(`/sessions?session=s&at=${typed}`).at ?? "")).toEqual({ time });
    },
  );
  fc.assert(property);
  expect(parseMoment("2026-01-02 10:30")).toEqual({ time: new Date(2026, 0, 2, 10, 30).getTime() });
});

test("any address shows a view that exists, and any moment is a number or is refused", () => {
  const views = ["workspace", "table", "inbox", "backlog", "races", "workers", "terminal"];
  const property = fc.property(text, fc.oneof(text, fc.constantFrom("constructor", "__proto__")), (path, value) => {
    expect(views).toContain(parseRoute(`/sessions/${path}`, `view=${value}`).view);
    for (const part of Object.values(parseMoment(`2026-01-02${value}`) ?? {})) expect(part).not.toBeNaN();
  });
  fc.assert(property);
});
