import { queryOptions } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";
import { workersKey } from "./keys";

/** Lists the registered workers. Each caller chooses how often to refetch. */
export const workersQuery = queryOptions({
  queryKey: workersKey,
  queryFn: ({ signal }) => responseBody(client.GET("/workers", { signal })),
});
