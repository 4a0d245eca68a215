import { useQuery } from "@tanstack/react-query";
import { client, responseBody } from "../../api/client";
import { linkedRepo } from "../routing/route";
import { workersQuery } from "./workers";

/** Returns the choices for a new session: the agents, runtimes and labels of the online workers, and the defaults. */
export function useSessionOptions() {
  const info = useQuery({ queryKey: ["info"], queryFn: () => responseBody(client.GET("/info")) });
  const list = useQuery(workersQuery);
  const workers = list.data?.workers.filter(({ online }) => online) ?? [];

  const agents = new Map([["shell", true]]);
  for (const { name, installed } of workers.flatMap((worker) => worker.agents)) {
    agents.set(name, installed || agents.get(name) === true);
  }
  const runtimes = workers.flatMap((worker) => worker.runtimes).filter(({ missing }) => !missing);
  const labels = new Map<string, Set<string>>();
  for (const [key, value] of workers.flatMap((worker) => Object.entries(worker.labels ?? {}))) {
    labels.set(key, (labels.get(key) ?? new Set<string>()).add(value));
  }
  return {
    repo: linkedRepo() ?? info.data?.default_repo,
    defaultAgent: info.data?.default_agent,
    agents: [...agents].sort(([, a], [, b]) => Number(b) - Number(a)),
    infoOf: (agent: string) => workers.flatMap((worker) => worker.agents).find(({ name }) => name === agent),
    runtimes: [...new Set(runtimes.map(({ name }) => name))],
    isSandbox: (runtime?: string) => runtimes.some(({ name, sandbox }) => name === runtime && sandbox),
    labels,
    noWorker: list.isSuccess && workers.length === 0,
    known: !list.isPending && !info.isPending,
  };
}

export type SessionOptions = ReturnType<typeof useSessionOptions>;
