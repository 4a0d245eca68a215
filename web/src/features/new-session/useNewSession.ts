import { useMutation, useQuery } from "@tanstack/react-query";
import { nanoid } from "nanoid";
import { useRef } from "react";
import { body, client, nonce } from "../../api/client";
import { problemOf, wasUnanswered } from "../../api/problem";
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
    runtimes: [...new Set(runtimes)],
    noWorker: list.isSuccess && workers.length === 0,
    known: !list.isPending,
  };
}

/** Creates a session, and follows it until it runs or fails. */
export function useStart() {
  const unanswered = useRef<{ request: string; key: string }>(undefined);
  const { mutate, data, error, isPending } = useMutation({
    async mutationFn(request: NewSession) {
      // Asking again after a lost reply must not make a second session.
      const text = JSON.stringify(request);
      const key = unanswered.current?.request === text ? unanswered.current.key : nanoid();
      unanswered.current = undefined;
      try {
        return await body(client.POST("/sessions", { params: { header: nonce(key) }, body: request }));
      } catch (error) {
        if (wasUnanswered(error)) unanswered.current = { request: text, key };
        throw error;
      }
    },
  });
  const session = useSession(data?.id);
  const problem = error ? problemOf(error) : session && failureOf(session);
  const started = session && !problem && (isRunning(session) || !isLive(session));
  return { start: mutate, session, problem, started, waiting: isPending || (data !== undefined && !problem) };
}

function failureOf({ error }: Session): Pick<Problem, "detail"> | undefined {
  return error ? { detail: error } : undefined;
}
