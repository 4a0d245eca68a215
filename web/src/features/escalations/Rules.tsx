import { useQuery } from "@tanstack/react-query";
import { body, client, nonce } from "../../api/client";
import { problemOf } from "../../api/problem";
import type { Rule } from "../../api/types";
import { mayAct } from "../../state/access";
import { reportFailure } from "../../state/failures";
import { rulesKey } from "../../state/queries";
import { useSession } from "../../state/sessions";
import { Button } from "../../ui/Button";
import { Exact } from "../../ui/Exact";

/** What is allowed without asking. */
export function Rules() {
  const { data, error } = useQuery({ queryKey: rulesKey, queryFn: () => body(client.GET("/rules")) });
  return (
    <section className="inbox-section" aria-label="Rules">
      <h3 className="caption">Always allowed{data?.rules.length ? ` · ${data.rules.length}` : ""}</h3>
      {error && <p className="bad">Could not read the rules: {problemOf(error).detail}</p>}
      {data?.rules.length === 0 && <p className="dim">No rules. “Always allow” on an approval makes one.</p>}
      {data?.rules.map((rule) => (
        <RuleRow key={rule.id} {...rule} />
      ))}
    </section>
  );
}

function RuleRow({ id, scope, repo, session_id, subject }: Rule) {
  const title = useSession(session_id)?.title;
  const remove = () =>
    client
      .DELETE("/rules/{id}", { params: { path: { id }, header: nonce() } })
      .catch((error) => problemOf(error).status !== 404 && reportFailure("Could not remove the rule", error));
  return (
    <div className="rule row">
      <div className="grow">
        <pre>
          <Exact text={subject.target} />
        </pre>
        <p className="dim">
          {subject.tool.replace(/^tool:/, "")} · in{" "}
          {scope === "repo" ? repo : title ? `“${title}”` : "a removed session"}
        </p>
      </div>
      {mayAct() && (
        <Button small onClick={remove}>
          Remove
        </Button>
      )}
    </div>
  );
}
