import { defaultRangeExtractor, type Range, useVirtualizer } from "@tanstack/react-virtual";
import { type CSSProperties, useCallback, useLayoutEffect, useMemo, useRef } from "react";

/** The keys of the rows at the top of the view, each with how far the view's top is below the row's. */
type Place = Map<string, number>;

const places = new Map<string, Place>();
const placesKept = 200;
const rowsInPlace = 40;

/**
 * Lays out only the rows that are in view, and the one whose key is `held`, which may have the focus.
 * With `placeName`, the reader's place is kept by row, through changes to the rows above it and from one
 * mount to the next.
 */
export function useVirtualRows<Row extends { key: string }>(
  rows: readonly Row[],
  heightOf: (row: Row) => number,
  placeName?: string,
  held?: string,
) {
  const scroller = useRef<HTMLDivElement>(null);
  const heldAt = useMemo(() => (held === undefined ? -1 : rows.findIndex(({ key }) => key === held)), [rows, held]);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => heightOf(rows[index] as Row),
    rangeExtractor: useCallback((range: Range) => including(heldAt, defaultRangeExtractor(range)), [heldAt]),
    overscan: 12,
  });

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !placeName) return;
    const startOf = (index: number) => virtualizer.measurementsCache[index]?.start ?? 0;

    const place = places.get(placeName);
    const index = place ? rows.findIndex(({ key }) => place.has(key)) : -1;
    const offset = place?.get(rows[index]?.key ?? "");
    if (offset !== undefined) {
      // This takes in the rows that were measured since the render.
      virtualizer.getTotalSize();
      const top = startOf(index) + offset;
      if (Math.abs(top - element.scrollTop) >= 1) element.scrollTop = top;
    }

    const notePlace = () => {
      const { scrollTop } = element;
      const first = virtualizer.getVirtualItemForOffset(scrollTop)?.index;
      places.delete(placeName);
      if (first === undefined || scrollTop === 0) return;
      const atTop = rows.slice(first, first + rowsInPlace);
      places.set(placeName, new Map(atTop.map(({ key }, at) => [key, scrollTop - startOf(first + at)])));
      for (const oldest of [...places.keys()].slice(0, -placesKept)) places.delete(oldest);
    };
    element.addEventListener("scroll", notePlace, { passive: true });
    return () => element.removeEventListener("scroll", notePlace);
  }, [rows, placeName, virtualizer]);

  const visible = virtualizer.getVirtualItems().map(({ index, start, size }) => {
    const style: CSSProperties = { position: "absolute", insetInline: 0, top: start, height: size };
    return { row: rows[index] as Row, index, style };
  });
  const canvas: CSSProperties = { position: "relative", height: virtualizer.getTotalSize() };
  return { scroller, canvas, visible, virtualizer };
}

function including(index: number, indexes: number[]): number[] {
  return index < 0 || indexes.includes(index) ? indexes : [...indexes, index].sort((a, b) => a - b);
}
