import { useQuery } from "@tanstack/react-query";
import { readDiff } from "../../api/diff";
import type { Entry, Session } from "../../api/types";
import { can } from "../../state/derived/session";
import { keyOf } from "../../state/queries/keys";

/** What an entrant has done. Once that has landed, only its checkpoint still shows it. */
export function useWork({ session_id: id, landing, checkpoint }: Entry, session?: Session) {
  const to = landing?.state === "landed" ? checkpoint : undefined;
  return useQuery({
    queryKey: keyOf("diff", id, `race ${to ?? checkpoint}`, landing?.state ?? ""),
    queryFn: ({ signal }) => readDiff(id, { to }, signal),
    placeholderData: (last) => last,
    enabled: session !== undefined && can(session, "diff"),
  });
}
