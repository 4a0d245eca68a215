import { queryOptions } from "@tanstack/react-query";
import { body, client } from "../../api/client";
import { workersKey } from "./keys";

/** Lists the registered workers. Each caller chooses how often to refetch. */
export const workersQuery = queryOptions({
  queryKey: workersKey,
  queryFn: ({ signal }) => body(client.GET("/workers", { signal })),
});
