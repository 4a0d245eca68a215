import { useQuery } from "@tanstack/react-query";
import { body, client } from "../api/client";
import { linkedRepo } from "./route";

/** What a new session can be made of. */
export function useOffer() {
  const info = useQuery({ queryKey: ["info"], queryFn: () => body(client.GET("/info")) });
  const list = useQuery({ queryKey: ["workers"], queryFn: () => body(client.GET("/workers")) });
  const workers = list.data?.workers.filter(({ online }) => online) ?? [];

  const agents = new Map([["shell", true]]);
  for (const { name, installed } of workers.flatMap((worker) => worker.agents)) {
    agents.set(name, installed || agents.get(name) === true);
  }
  const runtimes = workers.flatMap((worker) => worker.capabilities).flatMap((c) => c.match(/^runtime:(.+)/)?.[1] ?? []);
  return {
    repo: linkedRepo() ?? info.data?.default_repo,
    agents: [...agents].sort(([, a], [, b]) => Number(b) - Number(a)),
    infoOf: (agent: string) => workers.flatMap((worker) => worker.agents).find(({ name }) => name === agent),
    runtimes: [...new Set(runtimes)],
    noWorker: list.isSuccess && workers.length === 0,
    known: !list.isPending,
  };
}
