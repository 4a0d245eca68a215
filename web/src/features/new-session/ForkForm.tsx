import { useState } from "react";
import type { Session } from "../../api/types";
import { describeCheckpoint } from "../../state/derived/checkpoints";
import { hasCapability, isPlainCommand } from "../../state/derived/session";
import { useSessionOptions } from "../../state/queries/useSessionOptions";
import { useTimeline } from "../../state/queries/useTimeline";
import { AgentSelect } from "../../ui/AgentSelect";
import { formatTime } from "../../ui/format";
import { agentsOn, supportFor } from "./agents";
import { SettingsFields } from "./SettingsFields";
import { StartForm } from "./StartForm";
import { type SettingsDraft, settingsOf } from "./settings";
import { useFormDraft } from "./useFormDraft";

interface Draft extends SettingsDraft {
  /** The fork's agent. If it is empty, the fork uses the same agent as the session that it is forked from. */
  agent?: string;
  prompt?: string;
  title?: string;
}

/** The form that starts a new session from another session's checkpoint. */
export function ForkForm({ origin, initialCheckpoint }: { origin: Session; initialCheckpoint?: string }) {
  const options = useSessionOptions();
  const { checkpoints } = useTimeline(origin.id);
  const { model, approvals, budget_usd } = origin;
  // The checkpoint is not part of the saved draft, because the dialog may next be opened for another one.
  const [checkpoint, setCheckpoint] = useState(initialCheckpoint ?? "");
  const { draft, change, clear, progress } = useFormDraft<Draft>(`fork:${origin.id}`, {
    model,
    approvals,
    budget: budget_usd ? String(budget_usd) : undefined,
  });
  const field = (name: keyof Draft) => ({
    className: "input",
    value: draft[name] ?? "",
    onChange: ({ target }: { target: { value: string } }) => change({ [name]: target.value }),
  });

  const agent = draft.agent || origin.agent;
  const support = supportFor(options, draft.agent || !origin.command ? agent : "shell");
  const plain = draft.agent ? agent === "shell" : isPlainCommand(origin);
  const midTurn = checkpoint
    ? checkpoints.find(({ id }) => id === checkpoint)?.mid_turn
    : origin.turns && !origin.last_turn;
  const contextNote =
    !draft.agent && hasCapability(origin, "history") && !midTurn
      ? "has the conversation up to there"
      : "is handed the task, and what has happened so far";

  const submit = () => {
    const nonEmpty = (name: keyof Draft) => draft[name]?.trim() || undefined;
    const named = {
      checkpoint: checkpoint || undefined,
      agent: nonEmpty("agent"),
      prompt: nonEmpty("prompt"),
      title: nonEmpty("title"),
    };
    progress.start({ of: origin.id, fork: { ...settingsOf(draft, support, origin), ...named } });
  };
  return (
    <StartForm progress={progress} noun="fork" verb="Fork" complete onSubmit={submit} onClear={clear}>
      <label>
        From
        <select className="input" value={checkpoint} onChange={({ target }) => setCheckpoint(target.value)}>
          <option value="">The files as they are now</option>
          {checkpoints.toReversed().map((checkpoint) => (
            <option key={checkpoint.id} value={checkpoint.id}>
              {`${describeCheckpoint(checkpoint)} · ${formatTime(checkpoint.time)}`}
            </option>
          ))}
        </select>
      </label>
      <label>
        Prompt
        <textarea
          // biome-ignore lint/a11y/noAutofocus: this is the field that users fill in most often
          autoFocus
          rows={3}
          placeholder={plain ? "A command to run. Optional." : "What should it try this time? Optional."}
          {...field("prompt")}
        />
      </label>
      <div className="field-pair">
        {/* biome-ignore lint/a11y/noLabelWithoutControl: the component is a select */}
        <label>
          Agent
          <AgentSelect
            agents={agentsOn(options, origin.runtime).filter(([name]) => name !== origin.agent)}
            value={draft.agent ?? ""}
            onChange={({ target }) => change({ agent: target.value, model: target.value ? undefined : model })}
          >
            <option value="">{origin.agent}, as before</option>
          </AgentSelect>
        </label>
        <label>
          Title
          <input maxLength={200} placeholder="Optional" {...field("title")} />
        </label>
      </div>
      <SettingsFields support={support} draft={draft} onChange={change} />
      <p className="dim">
        It gets those files in a worktree of its own, and this session goes on as it is.
        {!plain && ` Its agent ${contextNote}.`}
      </p>
    </StartForm>
  );
}
