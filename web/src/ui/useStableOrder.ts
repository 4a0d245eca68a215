import { useMemo, useState } from "react";

/**
 * Freezes the order of rows while the mouse is over them, so that a click hits the row that it was aimed at. Their
 * contents stay current, and new rows are added at the end. Spread the returned props on the list's element.
 */
export function useStableOrder<Row extends { key: string }>(rows: Row[], filter: unknown) {
  const [frozen, setFrozen] = useState<{ keys: string[]; filter: unknown }>();

  const ordered = useMemo(() => {
    // Changing the filter or the sort unfreezes the order.
    if (!frozen || frozen.filter !== filter) return rows;
    const position = new Map(frozen.keys.map((key, index) => [key, index]));
    return rows.toSorted((a, b) => (position.get(a.key) ?? position.size) - (position.get(b.key) ?? position.size));
  }, [rows, frozen, filter]);

  const listProps = {
    onPointerMove({ pointerType }: { pointerType: string }) {
      if (pointerType !== "mouse" || (frozen && frozen.filter === filter && frozen.keys.length === rows.length)) return;
      setFrozen({ keys: ordered.map(({ key }) => key), filter });
    },
    onPointerLeave: () => setFrozen(undefined),
  };
  return [ordered, listProps] as const;
}
