import { useMemo, useState } from "react";

/**
 * Keeps rows where they are while a mouse is over them, so that a click lands on what it was aimed at.
 * Their contents stay current, and new rows join at the end. Spread `hold` on the list.
 */
export function useHeldOrder<Row extends { key: string }>(rows: Row[], filter: unknown) {
  const [held, setHeld] = useState<{ keys: string[]; filter: unknown }>();

  const ordered = useMemo(() => {
    // Changing the filter or the sort asks for a new order.
    if (!held || held.filter !== filter) return rows;
    const place = new Map(held.keys.map((key, index) => [key, index]));
    return rows.toSorted((a, b) => (place.get(a.key) ?? place.size) - (place.get(b.key) ?? place.size));
  }, [rows, held, filter]);

  const hold = {
    onPointerMove({ pointerType }: { pointerType: string }) {
      if (pointerType !== "mouse" || (held && held.filter === filter && held.keys.length === rows.length)) return;
      setHeld({ keys: ordered.map(({ key }) => key), filter });
    },
    onPointerLeave: () => setHeld(undefined),
  };
  return [ordered, hold] as const;
}
