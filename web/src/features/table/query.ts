import { create } from "zustand";
import { isLive } from "../../state/derived/session";
import { matches, needsYou, type Standing } from "../../state/derived/summary";
import type { Column } from "./columns";

export const scopes: Record<string, (standing: Standing) => boolean> = {
  All: () => true,
  "Needs you": needsYou,
  Live: ({ session }) => isLive(session),
  Ended: ({ session }) => !isLive(session),
};

export interface Query {
  text: string;
  scope: string;
  /** Without one, the order is the rail's. */
  sort?: { column: Column; reversed: boolean };
}

export function rowsOf(standings: Standing[], { text, scope, sort }: Query) {
  const found = standings.filter((standing) => scopes[scope]?.(standing) && matches(standing, text));
  if (sort) found.sort((a, b) => sort.column.compare(a, b) * (sort.reversed ? -1 : 1));
  return found.map((standing) => ({ key: standing.session.id, ...standing }));
}

// It outlives the table, so that going back finds the same rows.
export const useTableQuery = create<Query>(() => ({ text: "", scope: "All" }));
export const setQuery = (query: Query) => useTableQuery.setState(query, true);
