import { X } from "lucide-react";
import { reconnect, useConnection } from "../../state/connection/feed";
import { dismissFailure, useFailures, useToast } from "../../state/page/alerts";
import { Button, IconButton } from "../../ui/Button";
import { Failure } from "../../ui/states";

/** Shows the page-wide alerts: failed actions, the toast and a lost connection. */
export function Alerts() {
  const failures = useFailures();
  const remark = useToast();
  const { state, problem } = useConnection();
  return (
    <div className="alerts">
      {failures.map((failure) => (
        <Failure key={failure.title} {...failure}>
          <IconButton icon={X} label="Dismiss" onClick={() => dismissFailure(failure.title)} />
        </Failure>
      ))}
      {remark && (
        <p className="notice" role="status">
          {remark.text}
        </p>
      )}
      {state === "disconnected" && (
        <div className="notice failure" role="alert">
          <p className="grow">
            <strong className="bad">Reconnecting to the core.</strong> Sessions run on without it. If it has stopped,
            run <code>andon</code>.{problem?.status ? <span className="dim"> ({problem.detail})</span> : null}
          </p>
          <Button small onClick={reconnect}>
            Try now
          </Button>
        </div>
      )}
    </div>
  );
}
