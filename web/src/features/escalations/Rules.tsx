import { problemOf } from "../../api/problem";
import type { Rule } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { useEscalations } from "../../state/sessions/escalations";
import { useSession } from "../../state/sessions/store";
import { Button } from "../../ui/Button";
import { ExactText } from "../../ui/ExactText";
import { useStablePosition } from "../../ui/useStablePosition";
import { useRemoveRule, useRules } from "./useRules";

/** Lists the "always allow" rules. */
export function Rules() {
  const { data, error } = useRules();
  // A rule moves on the screen when another rule, or an escalation above it, is removed.
  const stable = useStablePosition([...useEscalations(), ...(data?.rules ?? [])].map(({ id }) => id).join());
  return (
    <section className="inbox-section" aria-label="Rules">
      <h3 className="caption">Always allowed{data?.rules.length ? ` · ${data.rules.length}` : ""}</h3>
      {error && <p className="bad">Could not read the rules: {problemOf(error).detail}</p>}
      {data?.rules.length === 0 && <p className="dim">No rules. “Always allow” on an approval makes one.</p>}
      {data?.rules.map((rule) => (
        <RuleRow key={rule.id} {...rule} stable={stable} />
      ))}
    </section>
  );
}

function RuleRow({ id, scope, repo, session_id, subject, stable }: Rule & { stable: boolean }) {
  const title = useSession(session_id)?.title;
  const { mutate, isPending, isSuccess, error } = useRemoveRule(id);
  const ready = stable && !isPending && !isSuccess;
  return (
    <div className="rule row">
      <div className="grow">
        <pre>
          <ExactText text={subject.target} />
        </pre>
        <p className="dim">
          {subject.tool.replace(/^tool:/, "")} · in{" "}
          {scope === "repo" ? repo : title ? `“${title}”` : "a removed session"}
        </p>
        {error && problemOf(error).status !== 404 && (
          <p className="bad" role="alert">
            Could not remove the rule: {problemOf(error).detail}
          </p>
        )}
      </div>
      {canWrite() && (
        <Button small aria-disabled={!ready} onClick={() => ready && mutate()}>
          Remove
        </Button>
      )}
    </div>
  );
}
