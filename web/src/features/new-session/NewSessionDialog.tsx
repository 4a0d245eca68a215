import { useState } from "react";
import { closeOverlay } from "../../state/page/intents";
import { usePreferences } from "../../state/preferences/store";
import { useOffer } from "../../state/queries/useSessionOptions";
import { AgentSelect } from "../../ui/AgentSelect";
import { Dialog } from "../../ui/Dialog";
import { agentFor, agentsOn, supportFor } from "./agents";
import { type Entrant, Entrants, firstEntrants } from "./Entrants";
import { type PlaceDraft, PlaceFields, placeOf } from "./PlacementFields";
import { type SettingsDraft, SettingsFields, settingsOf } from "./SettingsFields";
import { StartForm } from "./StartForm";
import { Source } from "./TaskTabs";
import { useBeadChoice } from "./useBeadPicker";
import { useFormDraft } from "./useFormDraft";

interface Draft extends SettingsDraft, PlaceDraft {
  prompt?: string;
  title?: string;
  repo?: string;
  base?: string;
  agent?: string;
  worktree?: boolean;
  racing?: boolean;
  entrants?: Entrant[];
}

const given = (text?: string) => text?.trim() || undefined;

export function NewSessionDialog({ from, race }: { from?: { repo: string; bead: string }; race?: boolean }) {
  const offer = useOffer();
  const [remembered] = useState(() => {
    const { agent, model, runtime, image, offline } = usePreferences.getState().lastChoices;
    return { agent, model, runtime, image, offline };
  });
  const draftKey = from ? `new-session:${from.repo}:${from.bead}` : race ? "new-race" : "new-session";
  const { draft, change, clear, progress } = useFormDraft<Draft>(draftKey, {
    ...remembered,
    repo: from?.repo,
    racing: race,
  });
  const [source, setSource] = useState(from ? "bead" : usePreferences.getState().source);

  const { repo = offer.repo, racing = false } = draft;
  const place = placeOf(draft, offer);
  const agents = agentsOn(offer, place.runtime);
  const agent = agentFor(offer, place.runtime, draft.agent);
  // Until the agents are listed, a prompt would go to the shell.
  const agentIsKnown = offer.known || draft.agent !== undefined || !draft.prompt;
  const alone: Entrant = { agent, model: draft.model };
  const entrants = racing ? (draft.entrants ?? firstEntrants(alone, agents)) : [alone];
  const supports = entrants.map(({ agent }) => supportFor(offer, agent));
  const support = {
    model: !racing && supports.every(({ model }) => model),
    approvals: supports.some(({ approvals }) => approvals),
    // A budget that only some entrants kept to would not be one.
    budget: supports.every(({ budget }) => budget),
  };
  const needsWorktree = racing || offer.isSandbox(place.runtime);
  const worktree = needsWorktree || (draft.worktree ?? true);
  const choice = useBeadChoice(repo, source === "bead", from?.bead);
  const bead = source === "bead" ? choice.chosen?.id : undefined;

  const field = (name: "prompt" | "title" | "repo" | "base", value = draft[name]) => ({
    className: "input",
    value: value ?? "",
    onChange: ({ target }: { target: { value: string } }) => change({ [name]: target.value }),
  });

  const submit = () => {
    const base = worktree ? given(draft.base) : undefined;
    const task = { bead, base, repo: given(repo), title: given(draft.title), prompt: given(draft.prompt) };
    const sessions = entrants.map(({ agent, model }) => ({
      ...settingsOf({ ...draft, model }, { ...supportFor(offer, agent), budget: support.budget }),
      ...place,
      agent,
    }));
    if (racing) return progress.start({ race: { ...task, entrants: sessions } });
    // Approving everything and working in the user's own checkout are never remembered.
    const { runtime, image, offline } = place;
    usePreferences.setState({
      lastChoices: { agent, runtime, image, offline, model: sessions[0]?.model },
    });
    progress.start({ session: { ...task, ...sessions[0], worktree } });
  };

  const switchTo = (to: typeof source) => {
    setSource(to);
    usePreferences.setState({ source: to });
  };

  const noun = racing ? "race" : "session";
  return (
    <Dialog title={`New ${noun}`} onClose={closeOverlay}>
      <StartForm
        progress={progress}
        noun={noun}
        verb={racing ? "Start the race" : "Start"}
        complete={agentIsKnown && (source === "manual" || bead !== undefined)}
        onSubmit={submit}
        onClear={clear}
      >
        <Source
          source={source}
          onSwitch={switchTo}
          choice={choice}
          forShell={entrants.every(({ agent }) => agent === "shell")}
          racing={racing}
          prompt={field("prompt")}
        />
        {racing && (
          <Entrants offer={offer} agents={agents} entrants={entrants} onChange={(entrants) => change({ entrants })} />
        )}
        <div className="field-pair">
          {!racing && (
            // biome-ignore lint/a11y/noLabelWithoutControl: the component is a select
            <label>
              Agent
              <AgentSelect
                agents={agents}
                value={agent}
                onChange={({ target }) => change({ agent: target.value, model: undefined })}
              />
            </label>
          )}
          <label>
            Title
            <input maxLength={200} placeholder="Optional" {...field("title")} />
          </label>
        </div>
        <SettingsFields support={support} draft={draft} onChange={change} />
        <div className="field-pair">
          <label>
            Repository
            <input spellCheck={false} {...field("repo", repo)} />
          </label>
          <label>
            Base
            <input spellCheck={false} placeholder="The current commit" disabled={!worktree} {...field("base")} />
          </label>
        </div>
        <PlaceFields offer={offer} draft={draft} onChange={change} />
        <div className="field-checks">
          <label className="row">
            <input
              type="checkbox"
              checked={worktree}
              disabled={needsWorktree}
              onChange={({ target }) => change({ worktree: target.checked })}
            />
            Work in a fresh worktree, on its own branch
          </label>
          <label className="row">
            <input type="checkbox" checked={racing} onChange={({ target }) => change({ racing: target.checked })} />
            Race several, and land the best
          </label>
        </div>
        {offer.noWorker && <p className="dim">No worker is online. The {noun} will wait in the queue for one.</p>}
      </StartForm>
    </Dialog>
  );
}
