import { useMemo, useState } from "react";

/**
 * Keeps rows where they are while a mouse is over them, so that a click lands on what it was aimed at.
 * Their contents stay current, and new rows join at the end. Spread `hold` on the list.
 */
export function useStableOrder<Row extends { key: string }>(rows: Row[], filter: unknown) {
  const [frozen, setFrozen] = useState<{ keys: string[]; filter: unknown }>();

  const ordered = useMemo(() => {
    // Changing the filter or the sort asks for a new order.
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
