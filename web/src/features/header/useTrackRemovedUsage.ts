import { useEffect } from "react";
import type { UsageTotal } from "../../api/types";
import { addFeedListener } from "../../state/connection/feed";
import { addSession } from "../../state/derived/usage";
import { queryClient } from "../../state/queries/client";
import { removedUsageKey } from "../../state/queries/keys";

/**
 * Keeps the usage of removed sessions current. Only one component may call this hook, or removals
 * would count twice.
 */
export function useTrackRemovedUsage() {
  useEffect(
    () =>
      addFeedListener({
        onEvents(events) {
          const removed = events.flatMap(({ type, payload }) => (type === "session.removed" && payload.usage) || []);
          if (removed.length === 0) return;
          // Update the total now, because the sessions leave the list at once and the refetch takes time.
          queryClient.setQueryData<UsageTotal>(removedUsageKey, (total) => total && removed.reduce(addSession, total));
          void queryClient.invalidateQueries({ queryKey: removedUsageKey });
        },
        onReset: () => void queryClient.invalidateQueries({ queryKey: removedUsageKey }),
      }),
    [],
  );
}
