import type { Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { isLive, isOverBudget } from "../../state/derived/session";
import { formatDollars } from "../../state/derived/usage";
import { remove, resume, settingsActions } from "../../state/sessions/actions";
import { Button } from "../../ui/Button";
import { Failure } from "../../ui/states";

/** Shows why a session is not running, and what the user can do about it. */
export function SessionNotice({ session }: { session: Session }) {
  if (session.status === "unreachable") {
    return (
      <p className="notice" role="status">
        Its worker is not responding. The program may still be running, and shows again when the worker is back.
      </p>
    );
  }
  if (session.status === "queued" && session.queue_reason) {
    return (
      <p className="notice" role="status">
        <span>
          <strong>It waits in the queue:</strong> {session.queue_reason}
        </span>
      </p>
    );
  }
  if (isLive(session)) return isOverBudget(session) ? <BudgetNotice session={session} /> : null;

  const actions = canWrite() && (
    <span className="row">
      <Button small className="phone-only" onClick={() => resume.run([session])}>
        Resume
      </Button>
      <Button small className="wide-only" onClick={() => remove.run([session])}>
        Remove…
      </Button>
    </span>
  );
  if (session.error && session.end_reason !== "lost") {
    return (
      <Failure title={describeEnd(session)} problem={{ detail: session.error }}>
        {actions}
      </Failure>
    );
  }
  return (
    <div className="notice" role="status">
      <p className="grow">
        <strong>{describeEnd(session)}.</strong>{" "}
        <span className="dim">
          {session.worktree
            ? "Its work is kept, and Resume continues in the same worktree."
            : "Resume starts it again."}
        </span>
      </p>
      {actions}
    </div>
  );
}

function BudgetNotice({ session }: { session: Session }) {
  // An open over-budget alert already shows the same information.
  if (session.waiting.some(({ cause }) => cause === "over_budget")) return null;
  const [settings] = settingsActions(session);
  return (
    <div className="notice" role="status">
      <p className="grow">
        <strong>It has spent its budget of {formatDollars(session.budget_usd ?? 0)}.</strong>{" "}
        <span className="dim">It takes no messages until the budget is raised.</span>
      </p>
      {settings && (
        <Button small onClick={settings.run}>
          Raise the budget…
        </Button>
      )}
    </div>
  );
}

function describeEnd({ end_reason, exit_code, landing, changes }: Session): string {
  switch (end_reason) {
    case "failed":
      return "It could not start";
    case "lost":
      return "Its process vanished, as in a reboot";
    case "stopped":
      return landing?.state === "landed" && changes.files === 0
        ? `It landed on ${landing.into}, and stopped`
        : "It was stopped";
    default:
      return `It exited with code ${exit_code ?? "unknown"}`;
  }
}
