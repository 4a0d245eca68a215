import { create } from "zustand";
import { isLive } from "../../state/derived/session";
import { matchesFilter, needsAttention, type SessionSummary } from "../../state/derived/summary";
import type { Column } from "./columns";

export const scopes: Record<string, (summary: SessionSummary) => boolean> = {
  All: () => true,
  "Needs you": needsAttention,
  Live: ({ session }) => isLive(session),
  Ended: ({ session }) => !isLive(session),
};

export interface Query {
  text: string;
  scope: string;
  /** Without a sort, the rows have the same order as the rail. */
  sort?: { column: Column; reversed: boolean };
}

export function rowsOf(summaries: SessionSummary[], { text, scope, sort }: Query) {
  const found = summaries.filter((summary) => scopes[scope]?.(summary) && matchesFilter(summary, text));
  if (sort) found.sort((a, b) => sort.column.compare(a, b) * (sort.reversed ? -1 : 1));
  return found.map((summary) => ({ key: summary.session.id, ...summary }));
}

// The query is stored outside the table, so that returning to the table shows the same rows.
export const useTableQuery = create<Query>(() => ({ text: "", scope: "All" }));
export const setQuery = (query: Query) => useTableQuery.setState(query, true);
