import { useState } from "react";
import { usePreferences } from "../../state/preferences/store";
import { useOffer } from "../../state/queries/useSessionOptions";
import { agentFor, agentsOn, type Entrant, firstEntrants, supportFor } from "./agents";
import { type PlaceDraft, placeOf } from "./placement";
import { type SettingsDraft, settingsOf } from "./settings";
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

export interface NewSessionPreset {
  /** The bead to start from, if the dialog was opened from the backlog. */
  from?: { repo: string; bead: string };
  race?: boolean;
}

/** Holds the state of the New session form, and turns it into a request for a session or a race. */
export function useNewSessionForm({ from, race }: NewSessionPreset) {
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

  const complete = agentIsKnown && (source === "manual" || bead !== undefined);
  return {
    offer,
    draft,
    change,
    clear,
    progress,
    source,
    switchTo,
    choice,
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
