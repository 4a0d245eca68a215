import "../../ui/fields.css";
import { useState } from "react";
import { problemOf } from "../../api/problem";
import type { Session } from "../../api/types";
import { describeUsage, formatCost } from "../../state/derived/usage";
import { useDraft } from "../../state/page/drafts";
import { closeOverlay } from "../../state/page/intents";
import { useSessionOptions } from "../../state/queries/useSessionOptions";
import { Button } from "../../ui/Button";
import { DialogFoot } from "../../ui/Dialog";
import { Failure } from "../../ui/states";
import { SettingsFields } from "./SettingsFields";
import { type SettingsDraft, settingsOf, supportOf } from "./settings";
import { useSaveSettings } from "./useSaveSettings";

/** The form that changes a session's approvals and budget. The model is changed in the chat instead. */
export function SettingsForm({ session }: { session: Session }) {
  const { id, agent, approvals, budget_usd, usage } = session;
  const asks = useSessionOptions().infoOf(agent)?.asks ?? true;
  const support = { ...supportOf(session.capabilities, asks || approvals === "auto"), model: false };
  const [chosenApprovals, setApprovals] = useState<string | undefined>(approvals);
  const [budget = budget_usd?.toString(), setBudget] = useDraft<string>(`budget:${id}`);
  const draft = { approvals: chosenApprovals, budget };
  const change = (part: SettingsDraft) => (part.approvals ? setApprovals(part.approvals) : setBudget(part.budget));
  const close = () => {
    setBudget(undefined);
    closeOverlay();
  };
  const save = useSaveSettings(id, close);
  return (
    <form
      className="dialog-body fields"
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(settingsOf(draft, support, session));
      }}
    >
      <SettingsFields support={support} draft={draft} onChange={change} />
      {!support.approvals && <p className="dim">{agent} does not ask Andon to approve its commands.</p>}
      <p className="dim">
        {support.budget
          ? `Its cost so far is ${formatCost(usage)}. ${describeUsage(usage)}.`
          : `${agent} does not report its cost, so a budget can't be enforced.`}
      </p>
      <DialogFoot
        failure={save.error && <Failure title="Could not change the settings" problem={problemOf(save.error)} />}
      >
        <Button onClick={close}>Cancel</Button>
        <Button type="submit" variant="primary" disabled={save.isPending || !(support.approvals || support.budget)}>
          Save
        </Button>
      </DialogFoot>
    </form>
  );
}
