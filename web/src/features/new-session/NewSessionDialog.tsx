import { closeOverlay } from "../../state/page/intents";
import { AgentSelect } from "../../ui/AgentSelect";
import { Dialog } from "../../ui/Dialog";
import { Entrants } from "./Entrants";
import { PlacementFields } from "./PlacementFields";
import { SettingsFields } from "./SettingsFields";
import { StartForm } from "./StartForm";
import { TaskTabs } from "./TaskTabs";
import { type NewSessionPreset, useNewSessionForm } from "./useNewSessionForm";

/** The dialog that starts a session or a race (several sessions that get the same prompt). */
export function NewSessionDialog(preset: NewSessionPreset) {
  const form = useNewSessionForm(preset);
  const { options, draft, change, racing, agents, entrants, worktree } = form;
  const field = (name: "prompt" | "title" | "repo" | "base", value = draft[name]) => ({
    className: "input",
    value: value ?? "",
    onChange: ({ target }: { target: { value: string } }) => change({ [name]: target.value }),
  });
  const noun = racing ? "race" : "session";
  return (
    <Dialog title={`New ${noun}`} onClose={closeOverlay}>
      <StartForm
        progress={form.progress}
        noun={noun}
        verb={racing ? "Start the race" : "Start"}
        complete={form.complete}
        onSubmit={form.submit}
        onClear={form.clear}
      >
        <TaskTabs
          source={form.source}
          onSwitch={form.switchTo}
          beadPicker={form.beadPicker}
          forShell={entrants.every(({ agent }) => agent === "shell")}
          racing={racing}
          prompt={field("prompt")}
        />
        {racing && (
          <Entrants
            options={options}
            agents={agents}
            entrants={entrants}
            onChange={(entrants) => change({ entrants })}
          />
        )}
        <div className="field-pair">
          {!racing && (
            // biome-ignore lint/a11y/noLabelWithoutControl: the component is a select
            <label>
              Agent
              <AgentSelect
                agents={agents}
                value={form.agent}
                onChange={({ target }) => change({ agent: target.value, model: undefined })}
              />
            </label>
          )}
          <label>
            Title
            <input maxLength={200} placeholder="Optional" {...field("title")} />
          </label>
        </div>
        <SettingsFields support={form.support} draft={draft} onChange={change} />
        <div className="field-pair">
          <label>
            Repository
            <input spellCheck={false} {...field("repo", form.repo)} />
          </label>
          <label>
            Base
            <input spellCheck={false} placeholder="The current commit" disabled={!worktree} {...field("base")} />
          </label>
        </div>
        <PlacementFields options={options} draft={draft} onChange={change} />
        <div className="field-checks">
          <label className="row">
            <input
              type="checkbox"
              checked={worktree}
              disabled={form.needsWorktree}
              onChange={({ target }) => change({ worktree: target.checked })}
            />
            Work in a fresh worktree, on its own branch
          </label>
          <label className="row">
            <input type="checkbox" checked={racing} onChange={({ target }) => change({ racing: target.checked })} />
            Race several, and land the best
          </label>
        </div>
        {options.noWorker && <p className="dim">No worker is online. The {noun} will wait in the queue for one.</p>}
      </StartForm>
    </Dialog>
  );
}
