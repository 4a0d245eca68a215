import { useQuery } from "@tanstack/react-query";
import { readDiff } from "../../api/diff";
import type { RaceEntry, Session } from "../../api/types";
import { hasCapability } from "../../state/derived/session";
import { sessionKey } from "../../state/queries/keys";

/**
 * Fetches an entrant's diff. After landing, the current diff is empty, so this hook fetches the diff that ends at the
 * entrant's checkpoint.
 */
export function useEntrantDiff({ session_id: id, landing, checkpoint }: RaceEntry, session?: Session) {
  const to = landing?.state === "landed" ? checkpoint : undefined;
  return useQuery({
    queryKey: sessionKey("diff", id, `race ${to ?? checkpoint}`, landing?.state ?? ""),
    queryFn: ({ signal }) => readDiff(id, { to }, signal),
    placeholderData: (last) => last,
    enabled: session !== undefined && hasCapability(session, "diff"),
  });
}
