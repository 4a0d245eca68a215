import { useMutation, useQuery } from "@tanstack/react-query";
import { body, client, once } from "../../api/client";
import { problemOf } from "../../api/problem";
import type { NewSession, Problem, Session } from "../../api/types";
import { linkedRepo } from "../../state/route";
import { useSession } from "../../state/sessions";
import { isLive, isRunning } from "../../state/standing";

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

/** Creates a session, and follows it until it runs or fails. */
export function useStart() {
  const { mutate, data, error, isPending } = useMutation({
    mutationFn: (request: NewSession) =>
      once(request, (header) => client.POST("/sessions", { params: { header }, body: request })),
  });
  const session = useSession(data?.id);
  const problem = error ? problemOf(error) : session && failureOf(session);
  // One that wants a human at start-up gets no further until it has one.
  const started = session && !problem && (isRunning(session) || !isLive(session) || session.waiting.length > 0);
  return { start: mutate, session, problem, started, waiting: isPending || (data !== undefined && !problem) };
}

function failureOf({ error }: Session): Pick<Problem, "detail"> | undefined {
  return error ? { detail: error } : undefined;
}
