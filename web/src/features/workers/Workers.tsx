import "./workers.css";
import { problemOf } from "../../api/problem";
import type { Worker } from "../../api/types";
import { plural } from "../../ui/format";
import { Failure, Loading } from "../../ui/states";
import { Queue } from "./Queue";
import { useWorkers } from "./useWorkers";
import { WorkerRow } from "./WorkerRow";

/** The page that lists the workers (the processes that run sessions) and the queued sessions. */
export default function Workers() {
  const { data, error } = useWorkers();
  const workers = data?.workers;
  const problem = error && problemOf(error);
  return (
    <main className="column" tabIndex={-1}>
      <div className="workers-head toolbar">
        <h2>Workers</h2>
        {workers && <span className="dim">{summaryOf(workers)}</span>}
      </div>
      {problem && (!workers || problem.code !== "no_answer") && (
        <Failure title="Could not read the workers" problem={problem} />
      )}
      {workers ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a viewer has no button to focus for keyboard scrolling
        <div className="workers" tabIndex={0}>
          {workers.length === 0 && (
            <p className="dim">
              No worker has registered. Start one with <code>andon worker --core URL</code>.
            </p>
          )}
          <ul aria-label="Workers">
            {workers.map((worker) => (
              <WorkerRow key={worker.id} worker={worker} />
            ))}
          </ul>
          <Queue />
        </div>
      ) : (
        !problem && <Loading />
      )}
    </main>
  );
}

/**
 * Returns the line in the page's heading. Only workers that are online and not draining count
 * towards free capacity.
 */
function summaryOf(workers: Worker[]): string {
  const online = workers.filter(({ online }) => online);
  const taking = online.filter(({ draining }) => !draining);
  const running = workers.reduce((sum, { sessions }) => sum + sessions, 0);
  const room = taking.reduce((sum, { capacity, sessions }) => sum + Math.max(capacity - sessions, 0), 0);
  const limit = taking.some(({ capacity }) => capacity === 0) ? "no limit" : `room for ${room} more`;
  return `${online.length} of ${workers.length} online · ${plural(running, "session")} · ${limit}`;
}
