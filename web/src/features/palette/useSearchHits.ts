import { useQuery } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";
import { problemOf } from "../../api/problem";
import type { SearchHit } from "../../api/types";
import { useSessions } from "../../state/sessions/store";
import { useDebounced } from "../../ui/useDebounced";

const debounceDelay = 150;

/** Searches every session's messages, tool calls and titles. The last word is matched as a prefix. */
export function useSearchHits(text: string): { hits: SearchHit[]; state?: string } {
  const typed = /[\p{L}\p{N}]/u.test(text) ? text.replace(/[\p{L}\p{N}]{3}$/u, "$&*").trim() : "";
  const q = useDebounced(typed, debounceDelay);
  const { data, error } = useQuery({
    queryKey: ["search", q],
    queryFn: ({ signal }) => responseBody(client.GET("/search", { params: { query: { q } }, signal })),
    enabled: q !== "",
    gcTime: 0,
  });
  if (!typed) return { hits: [] };
  if (error && q === typed) return { hits: [], state: `Could not search: ${problemOf(error).detail}` };
  if (!data || q !== typed) return { hits: [], state: "Searching…" };
  const { byId } = useSessions.getState();
  return { hits: data.hits.filter(({ session_id }) => byId.has(session_id)) };
}
