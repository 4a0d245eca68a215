import { useVirtualizer } from "@tanstack/react-virtual";
import { type CSSProperties, useCallback, useLayoutEffect, useRef } from "react";

/** The rows at the top of the view, and how far the first is scrolled out of it. */
interface Place {
  keys: string[];
  offset: number;
}

const places = new Map<string, Place>();
const placesKept = 200;

/**
 * Lays out only the rows that are in view. With `placeName`, the reader's place is kept by row, through
 * changes to the rows above it and from one mount to the next. `heightOf` must keep its identity.
 */
export function useVirtualRows<Row extends { key: string }>(
  rows: readonly Row[],
  heightOf: (row: Row) => number,
  placeName?: string,
) {
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => heightOf(rows[index] as Row),
    overscan: 12,
  });

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !placeName) return;
    const top = topOf(places.get(placeName), rows, heightOf);
    if (top !== undefined && Math.abs(top - element.scrollTop) >= 1) element.scrollTop = top;

    const notePlace = () => {
      const first = virtualizer.getVirtualItemForOffset(element.scrollTop);
      places.delete(placeName);
      if (!first || element.scrollTop === 0) return;
      const keys = rows.slice(first.index, first.index + 40).map(({ key }) => key);
      places.set(placeName, { keys, offset: element.scrollTop - first.start });
      for (const oldest of [...places.keys()].slice(0, -placesKept)) places.delete(oldest);
    };
    element.addEventListener("scroll", notePlace, { passive: true });
    return () => element.removeEventListener("scroll", notePlace);
  }, [rows, heightOf, placeName, virtualizer]);

  const visible = virtualizer.getVirtualItems().map(({ index, start, size }) => {
    const style: CSSProperties = { position: "absolute", insetInline: 0, top: start, height: size };
    return { row: rows[index] as Row, index, style };
  });
  const canvas: CSSProperties = { position: "relative", height: virtualizer.getTotalSize() };
  return { scroller, canvas, visible, virtualizer };
}

/** Where to scroll so that the first row of a place that still exists is where it was. */
function topOf<Row extends { key: string }>(
  place: Place | undefined,
  rows: readonly Row[],
  heightOf: (row: Row) => number,
): number | undefined {
  if (!place) return undefined;
  const keys = new Set(place.keys);
  let top = 0;
  for (const row of rows) {
    if (keys.has(row.key)) return top + (row.key === place.keys[0] ? place.offset : 0);
    top += heightOf(row);
  }
  return undefined;
}
