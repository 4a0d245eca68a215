import type { Worker } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { Button } from "../../ui/Button";
import { plural } from "../../ui/format";
import { useDrain, useForget } from "./useWorkers";

function stateOf({ online, draining, sessions }: Worker) {
  if (!online) return "Offline";
  if (draining) return sessions > 0 ? "Draining" : "Drained";
  return "Online";
}

export function WorkerRow({ worker }: { worker: Worker }) {
  const { id, name, sessions, capacity, draining } = worker;
  const drain = useDrain(worker);
  const forget = useForget(worker);
  const state = stateOf(worker);
  const runtimes = worker.runtimes.filter(({ missing }) => !missing).map(({ name }) => name);
  const agents = worker.agents.filter(({ installed }) => installed).map(({ name }) => name);
  return (
    <li className="worker" aria-label={name}>
      <div className="worker-name">
        <strong>{name}</strong>
        <span className="mono dim">{id}</span>
      </div>
      <span className="worker-state" data-state={state}>
        {state}
      </span>
      <div className="worker-load">
        <span>{capacity > 0 ? `${sessions} of ${plural(capacity, "session")}` : plural(sessions, "session")}</span>
        {capacity > 0 ? (
          <meter aria-label="Load" value={sessions} max={capacity} />
        ) : (
          <span className="dim">no limit</span>
        )}
      </div>
      <div className="worker-features">
        {Object.entries(worker.labels ?? {}).map(([label, value]) => (
          <span key={label} className="tag">
            {label}={value}
          </span>
        ))}
        <span className="dim">
          {runtimes.join(", ")} · {agents.join(", ")}
        </span>
      </div>
      {canWrite() && (
        <span className="row">
          {!worker.online && (
            <Button small title="Take it off this list" disabled={forget.isPending} onClick={() => forget.mutate()}>
              Forget
            </Button>
          )}
          <Button
            small
            title={draining ? undefined : "Let its sessions finish, and give it no new ones"}
            aria-disabled={drain.isPending}
            onClick={() => drain.isPending || drain.mutate(!draining)}
          >
            {draining ? "Undrain" : "Drain"}
          </Button>
        </span>
      )}
    </li>
  );
}
