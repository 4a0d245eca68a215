import { useQuery } from "@tanstack/react-query";
import { readEvents } from "../../api/events";
import { sessionKey } from "../../state/queries/keys";

/** Returns the models that the session's agent last listed. */
export function useModels(id: string): string[] {
  const { data = [] } = useQuery({
    queryKey: sessionKey("models", id),
    queryFn: ({ signal }) => readEvents(id, { reverse: true, limit: 1, type: ["models.listed"] }, signal),
    select: ({ events: [event] }) => (event?.type === "models.listed" ? event.payload.models : []),
  });
  return data;
}
