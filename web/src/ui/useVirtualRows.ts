import { defaultRangeExtractor, type Range, useVirtualizer } from "@tanstack/react-virtual";
import { type CSSProperties, useCallback, useLayoutEffect, useMemo, useRef } from "react";

/** Maps the keys of the top rows in view to the scroll position, measured from the top of each row. */
type ScrollAnchor = Map<string, number>;

const anchors = new Map<string, ScrollAnchor>();
const anchorsKept = 200;
const rowsPerAnchor = 40;

/**
 * Renders only the rows in view, and the row with `pinnedKey`, which may have the focus. With `scrollKey`, the scroll
 * position is anchored to a row, so that it survives changes to the rows above it and remounting.
 */
export function useVirtualRows<Row extends { key: string }>(
  rows: readonly Row[],
  heightOf: (row: Row) => number,
  scrollKey?: string,
  pinnedKey?: string,
) {
  const scroller = useRef<HTMLDivElement>(null);
  const pinnedIndex = useMemo(
    () => (pinnedKey === undefined ? -1 : rows.findIndex(({ key }) => key === pinnedKey)),
    [rows, pinnedKey],
  );
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => heightOf(rows[index] as Row),
    rangeExtractor: useCallback((range: Range) => including(pinnedIndex, defaultRangeExtractor(range)), [pinnedIndex]),
    overscan: 12,
  });

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !scrollKey) return;
    const startOf = (index: number) => virtualizer.measurementsCache[index]?.start ?? 0;

    const anchor = anchors.get(scrollKey);
    const index = anchor ? rows.findIndex(({ key }) => anchor.has(key)) : -1;
    const offset = anchor?.get(rows[index]?.key ?? "");
    if (offset !== undefined) {
      // This call makes the virtualizer include the rows that were measured since the render.
      virtualizer.getTotalSize();
      const top = startOf(index) + offset;
      if (Math.abs(top - element.scrollTop) >= 1) element.scrollTop = top;
    }

    const saveAnchor = () => {
      const { scrollTop } = element;
      const first = virtualizer.getVirtualItemForOffset(scrollTop)?.index;
      anchors.delete(scrollKey);
      if (first === undefined || scrollTop === 0) return;
      const atTop = rows.slice(first, first + rowsPerAnchor);
      anchors.set(scrollKey, new Map(atTop.map(({ key }, row) => [key, scrollTop - startOf(first + row)])));
      for (const oldest of [...anchors.keys()].slice(0, -anchorsKept)) anchors.delete(oldest);
    };
    element.addEventListener("scroll", saveAnchor, { passive: true });
    return () => element.removeEventListener("scroll", saveAnchor);
  }, [rows, scrollKey, virtualizer]);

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
