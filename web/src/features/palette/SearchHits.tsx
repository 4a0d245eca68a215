import { useQuery } from "@tanstack/react-query";
import { Command as Cmdk } from "cmdk";
import { useEffect, useState } from "react";
import { body, client } from "../../api/client";
import { problemOf } from "../../api/problem";
import type { Hit } from "../../api/types";
import { momentOf } from "../../state/derived/checkpoints";
import { hasChat, isShell } from "../../state/derived/summary";
import { gist } from "../../state/events/log-entries";
import { go, sessionLink } from "../../state/routing/route";
import { openMoment } from "../../state/routing/shown-moment";
import { useSessions } from "../../state/sessions/store";
import { Age } from "../../ui/figures";

const typingPause = 150;

/** Searches every session's messages, tool calls and titles. The last word may be half typed. */
export function useHits(text: string): { hits: Hit[]; state?: string } {
  const typed = /[\p{L}\p{N}]/u.test(text) ? text.replace(/[\p{L}\p{N}]{3}$/u, "$&*").trim() : "";
  const [q, setQ] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setQ(typed), typingPause);
    return () => clearTimeout(timer);
  }, [typed]);
  const { data, error } = useQuery({
    queryKey: ["search", q],
    queryFn: ({ signal }) => body(client.GET("/search", { params: { query: { q } }, signal })),
    enabled: q !== "",
    gcTime: 0,
  });
  if (!typed) return { hits: [] };
  if (error && q === typed) return { hits: [], state: `Could not search: ${problemOf(error).detail}` };
  if (!data || q !== typed) return { hits: [], state: "Searching…" };
  const { byId } = useSessions.getState();
  return { hits: data.hits.filter(({ session_id }) => byId.has(session_id)) };
}

export const hitValue = ({ seq, kind }: Hit) => `${kind} ${seq}`;

function open(hit: Hit) {
  const session = useSessions.getState().byId.get(hit.session_id);
  // Nothing has happened yet when a session gets its title.
  if (!session || hit.kind === "title") return go(sessionLink(hit.session_id));
  openMoment(session.id, momentOf(hit), hasChat(session) ? "chat" : isShell(session) ? "terminal" : "messages");
}

const kinds = { title: "Title", message: "Message", tool: "Tool call" };

export function Hits({ hits, choose }: { hits: Hit[]; choose(run: () => void): () => void }) {
  if (hits.length === 0) return null;
  return (
    <Cmdk.Group heading={<span className="caption">Moments</span>}>
      {hits.map((hit) => (
        <Cmdk.Item
          key={hitValue(hit)}
          value={hitValue(hit)}
          className="menu-item hit"
          onSelect={choose(() => open(hit))}
        >
          <span className="clip">{gist(hit.snippet)}</span>
          <span className="row dim">
            <span className="grow clip">{`${kinds[hit.kind]} · ${hit.title}`}</span>
            <Age since={hit.time} />
          </span>
        </Cmdk.Item>
      ))}
    </Cmdk.Group>
  );
}
