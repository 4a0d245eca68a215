import { useState } from "react";
import { usePreferences } from "../../state/preferences/store";
import { useSessionOptions } from "../../state/queries/useSessionOptions";
import { agentFor, agentsOn, defaultEntrants, type Entrant, supportFor } from "./agents";
import { type PlacementDraft, placementOf } from "./placement";
import { type SettingsDraft, settingsOf } from "./settings";
import { useBeadPicker } from "./useBeadPicker";
import { useFormDraft } from "./useFormDraft";

interface Draft extends SettingsDraft, PlacementDraft {
  prompt?: string;
  title?: string;
  repo?: string;
  base?: string;
  agent?: string;
  worktree?: boolean;
  racing?: boolean;
  entrants?: Entrant[];
}

const nonEmpty = (text?: string) => text?.trim() || undefined;

export interface NewSessionPreset {
  /** The bead to start from, if the dialog was opened from the backlog. */
  from?: { repo: string; bead: string };
  race?: boolean;
}

/** Holds the state of the New session form, and turns it into a request for a session or a race. */
export function useNewSessionForm({ from, race }: NewSessionPreset) {
  const options = useSessionOptions();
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

  const { repo = options.repo, racing = false } = draft;
  const placement = placementOf(draft, options);
  const agents = agentsOn(options, placement.runtime);
  const agent = agentFor(options, placement.runtime, draft.agent);
  // Until the agents are loaded, the default is the shell, which would run the prompt as a command.
  const agentIsKnown = options.known || draft.agent !== undefined || !draft.prompt;
  const soleEntrant: Entrant = { agent, model: draft.model };
  const entrants = racing ? (draft.entrants ?? defaultEntrants(soleEntrant, agents)) : [soleEntrant];
  const supports = entrants.map(({ agent }) => supportFor(options, agent));
  const support = {
    model: !racing && supports.every(({ model }) => model),
    approvals: supports.some(({ approvals }) => approvals),
    // A budget is offered only if every entrant can enforce it.
    budget: supports.every(({ budget }) => budget),
  };
  const needsWorktree = racing || options.isSandbox(placement.runtime);
  const worktree = needsWorktree || (draft.worktree ?? true);
  const beadPicker = useBeadPicker(repo, source === "bead", from?.bead);
  const bead = source === "bead" ? beadPicker.chosen?.id : undefined;

  const submit = () => {
    const base = worktree ? nonEmpty(draft.base) : undefined;
    const task = { bead, base, repo: nonEmpty(repo), title: nonEmpty(draft.title), prompt: nonEmpty(draft.prompt) };
    const sessions = entrants.map(({ agent, model }) => ({
      ...settingsOf({ ...draft, model }, { ...supportFor(options, agent), budget: support.budget }),
      ...placement,
      agent,
    }));
    if (racing) return progress.start({ race: { ...task, entrants: sessions } });
    // Two risky choices are never remembered: working without a worktree, and approving everything.
    const { runtime, image, offline } = placement;
    usePreferences.setState({
      lastChoices: { agent, runtime, image, offline, model: sessions[0]?.model },
    });
    progress.start({ session: { ...task, ...sessions[0], worktree } });
  };

  const switchTo = (to: typeof source) => {
    setSource(to);
    usePreferences.setState({ source: to });
  };

  const complete = agentIsKnown && (source === "manual" || bead !== undefined);
  return {
    options,
    draft,
    change,
    clear,
    progress,
    source,
    switchTo,
    beadPicker,
    repo,
    racing,
    agents,
    agent,
    entrants,
    support,
    worktree,
    needsWorktree,
    complete,
    submit,
  };
}
