// Finds a comment's line again after its file has changed, without mistaking another line with the same text for it. An
// occurrence records the position and neighbours of one line with that text. If a client sends no occurrences, the core
// computes them in the same way: see internal/core/review.
import type { Comment } from "../../api/types";
import type { Line } from "../../ui/patch";
import { numberOn, type Side } from "./lines";

type Occurrence = NonNullable<Comment["occurrences"]>[number];

const limits = { occurrences: 21, neighbours: 3, neighbour: 100, excerpt: 500 };

/** Normalizes a line for comparison. Indentation is ignored, and a very long line is compared by its start. */
const shorten = (text: string, limit: number) => [...text.trim()].slice(0, limit).join("");

/** One side of a file's diff, by line number. */
class SideLines {
  readonly byNumber = new Map<number, Line>();

  constructor(lines: readonly Line[], side?: Side) {
    for (const line of lines) {
      const number = numberOn(side, line);
      if (number !== undefined) this.byNumber.set(number, line);
    }
  }

  /** Returns the numbers of the lines that have this text, in order. */
  find(text: string): number[] {
    const requested = shorten(text, limits.excerpt);
    const matches = (line: Line) => line.text.includes(requested) && shorten(line.text, limits.excerpt) === requested;
    return [...this.byNumber].flatMap(([number, line]) => (matches(line) ? number : []));
  }

  occurrenceAt(line: number): Occurrence {
    return { line, before: this.neighbours(line, -1), after: this.neighbours(line, 1) };
  }

  private neighbours(number: number, step: 1 | -1): string[] {
    const found: string[] = [];
    for (let distance = 1; distance <= limits.neighbours; distance++) {
      const line = this.byNumber.get(number + distance * step);
      if (!line) break;
      found.push(shorten(line.text, limits.neighbour));
    }
    return found;
  }
}

/** Returns the position and neighbours of a line, and of the nearest other lines that have the same text. */
export function occurrencesOf(lines: readonly Line[], side: Side | undefined, number: number): Occurrence[] {
  const shown = new SideLines(lines, side);
  const numbers = shown.find(shown.byNumber.get(number)?.text ?? "");
  return nearest(numbers, number, limits.occurrences).map((line) => shown.occurrenceAt(line));
}

function nearest(numbers: number[], to: number, count: number): number[] {
  const byDistance = numbers.toSorted((a, b) => Math.abs(a - to) - Math.abs(b - to));
  return byDistance.slice(0, count).sort((a, b) => a - b);
}

/** Returns the comment's line in the current diff, or undefined if the line has changed or left the diff. */
export function relocate({ side, line, excerpt, occurrences }: Comment, lines: readonly Line[]): Line | undefined {
  const shown = new SideLines(lines, side);
  const own = occurrences?.find((occurrence) => occurrence.line === line);
  if (!own && !excerpt) return shown.byNumber.get(line);

  const numbers = shown.find(excerpt ?? "");
  if (!own || !occurrences) {
    // Without recorded occurrences, identical lines cannot be told apart. The comment moves only if its text is unique.
    const number = numbers.length === 1 ? numbers[0] : numbers.find((number) => number === line);
    return number === undefined ? undefined : shown.byNumber.get(number);
  }
  const candidates = nearest(numbers, line, 10 * limits.occurrences).map((number) => shown.occurrenceAt(number));
  const match = pairUp(occurrences, candidates).get(own);
  return match && !wasEditedInPlace(own, match, shown, numbers) ? shown.byNumber.get(match.line) : undefined;
}

/** Scores how similar two lines' neighbours are. A neighbour counts twice if it is still at the same distance. */
function similarity(earlier: Occurrence, now: Occurrence): number {
  const count = (old: string[], current: string[]) =>
    old.reduce((sum, text, index) => sum + (current[index] === text ? 2 : Number(current.includes(text))), 0);
  return count(earlier.before, now.before) + count(earlier.after, now.after);
}

/** Pairs each old occurrence with the most similar current one. No current occurrence is used twice. */
function pairUp(old: Occurrence[], current: Occurrence[]): Map<Occurrence, Occurrence> {
  const sameCount = old.length === current.length;
  const alone = sameCount && old.length === 1;
  const pairs = old
    .flatMap((earlier, i) =>
      current.map((now, j) => ({
        earlier,
        now,
        score: similarity(earlier, now),
        distance: Math.abs(sameCount ? i - j : earlier.line - now.line),
      })),
    )
    .filter(({ earlier, now, score }) => score > 0 || alone || earlier.line === now.line)
    .sort((a, b) => b.score - a.score || a.distance - b.distance);
  const matches = new Map<Occurrence, Occurrence>();
  const taken = new Set<Occurrence>();
  for (const { earlier, now } of pairs) {
    if (matches.has(earlier) || taken.has(now)) continue;
    matches.set(earlier, now);
    taken.add(now);
  }
  return matches;
}

/** Returns whether a line with different text is now between the old neighbours, and fits there better than `match`. */
function wasEditedInPlace(own: Occurrence, match: Occurrence, shown: SideLines, sameText: number[]): boolean {
  const best = similarity(own, match);
  if (best === similarity(own, own)) return false;
  const lookAlikes = new Set(sameText);
  return [...shown.byNumber.keys()].some((number) => {
    if (lookAlikes.has(number)) return false;
    const other = shown.occurrenceAt(number);
    return other.before[0] === own.before[0] && other.after[0] === own.after[0] && similarity(own, other) > best;
  });
}
