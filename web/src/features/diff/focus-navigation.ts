// The arrow keys move the focus between file headings and lines. Those next to the view are always laid out.

const focusablesIn = (element: Element) => [...element.querySelectorAll<HTMLElement>("[data-stop]")];
const rowOf = (element: Element | null) => element?.closest<HTMLElement>("[data-index]");

/** In a split view, the stop on the side that has the focus, if the row has one there. */
function focusableIn(row: Element, side?: string): HTMLElement | undefined {
  const stops = focusablesIn(row);
  return stops.find(({ dataset }) => dataset.stop === side) ?? stops.at(-1);
}

function focus(stop?: HTMLElement) {
  stop?.focus({ preventScroll: true });
  stop?.scrollIntoView({ block: "nearest" });
}

/** Goes down or up a row. If the focus is out of view, it starts again from the top of the view. */
export function moveFocus(list: HTMLElement, by: 1 | -1) {
  const view = list.getBoundingClientRect();
  const pinned = Number.parseFloat(getComputedStyle(list).scrollPaddingTop);
  const from = rowOf(document.activeElement);
  const rows = [...list.querySelectorAll("[data-index]")].filter((row) => row === from || focusableIn(row));
  const box = from?.getBoundingClientRect();
  const inView = from && box && box.bottom > view.top && box.top < view.bottom;
  const next = inView
    ? rows[rows.indexOf(from) + by]
    : rows.find((row) => row.getBoundingClientRect().bottom > view.top + pinned);
  if (next) focus(focusableIn(next, document.activeElement?.getAttribute("data-stop") ?? undefined));
}

export function focusSide(side: "old" | "new") {
  const row = rowOf(document.activeElement);
  if (row) focus(focusableIn(row, side));
}

/** Gives the focus to the nearest stop above a row, or else to the list. */
export function focusAbove(list: HTMLElement, index: number, side?: string) {
  const above = [...list.querySelectorAll<HTMLElement>("[data-index]")].filter(
    (row) => Number(row.dataset.index) < index && focusableIn(row),
  );
  const row = above.at(-1);
  ((row && focusableIn(row, side)) ?? list).focus({ preventScroll: true });
}
