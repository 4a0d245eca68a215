// Arrow-key navigation between file headings and lines, which are marked with data-stop. It works on the DOM, because
// the virtualizer always renders the rows just outside the view.

const focusablesIn = (element: Element) => [...element.querySelectorAll<HTMLElement>("[data-stop]")];
const rowOf = (element: Element | null) => element?.closest<HTMLElement>("[data-index]");

/** Returns the element to focus in a row. In a split view it prefers the given side. */
function focusableIn(row: Element, side?: string): HTMLElement | undefined {
  const stops = focusablesIn(row);
  return stops.find(({ dataset }) => dataset.stop === side) ?? stops.at(-1);
}

function focus(stop?: HTMLElement) {
  stop?.focus({ preventScroll: true });
  stop?.scrollIntoView({ block: "nearest" });
}

/** Moves the focus one row down or up. If the focus is out of view, it moves to the first visible row. */
export function moveFocus(list: HTMLElement, by: 1 | -1) {
  const view = list.getBoundingClientRect();
  const pinned = Number.parseFloat(getComputedStyle(list).scrollPaddingTop);
  const from = rowOf(document.activeElement);
  const rows = [...list.querySelectorAll("[data-index]")].filter((row) => row === from || focusableIn(row));
  const rect = from?.getBoundingClientRect();
  const inView = from && rect && rect.bottom > view.top && rect.top < view.bottom;
  const next = inView
    ? rows[rows.indexOf(from) + by]
    : rows.find((row) => row.getBoundingClientRect().bottom > view.top + pinned);
  if (next) focus(focusableIn(next, document.activeElement?.getAttribute("data-stop") ?? undefined));
}

/** Moves the focus to one side of the current row in a split view. */
export function focusSide(side: "old" | "new") {
  const row = rowOf(document.activeElement);
  if (row) focus(focusableIn(row, side));
}

/** Focuses the nearest focusable row above the given one, or else the list. */
export function focusAbove(list: HTMLElement, index: number, side?: string) {
  const above = [...list.querySelectorAll<HTMLElement>("[data-index]")].filter(
    (row) => Number(row.dataset.index) < index && focusableIn(row),
  );
  const row = above.at(-1);
  ((row && focusableIn(row, side)) ?? list).focus({ preventScroll: true });
}
