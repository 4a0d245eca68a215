import "../../ui/fields.css";
import * as Tabs from "@radix-ui/react-tabs";
import { type KeyboardEvent, type MouseEvent, useEffect, useState } from "react";
import { closeOverlay, enterSession } from "../../state/intents";
import { useOffer } from "../../state/offer";
import { usePreferences } from "../../state/preferences";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { StatusMark } from "../../ui/StatusMark";
import { Failure } from "../../ui/states";
import { BeadPicker } from "./BeadPicker";
import { type SettingsDraft, SettingsFields, settingsOf, supportOf } from "./SettingsFields";
import { useBeadChoice } from "./useBeadChoice";
import { useStart } from "./useNewSession";

interface Draft extends SettingsDraft {
  prompt?: string;
  title?: string;
  repo?: string;
  base?: string;
  agent?: string;
  runtime?: string;
  worktree?: boolean;
}

/** Enter starts, wherever the focus is. Shift+Enter makes a new line in the prompt. */
function startOnEnter(event: KeyboardEvent<HTMLFormElement>) {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
  if (event.target instanceof HTMLButtonElement) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

/** A click leaves the focus on the tab, where typing and Enter would do nothing. */
function focusFirstField({ currentTarget }: MouseEvent<HTMLButtonElement>) {
  currentTarget.form?.querySelector<HTMLElement>("input, textarea")?.focus();
}

function watch(id: string, tab?: string) {
  closeOverlay();
  enterSession(id, tab);
}

export function NewSessionDialog({ from }: { from?: { repo: string; bead: string } }) {
  const offer = useOffer();
  const { start, session, problem, started, waiting } = useStart();
  const [draft, setDraft] = useState<Draft>({ ...usePreferences.getState().lastChoices, repo: from?.repo });
  const [source, setSource] = useState(from ? "bead" : usePreferences.getState().source);

  // A remembered choice may no longer be on offer.
  const stillOffered = (choice: string | undefined, names: string[]) =>
    choice && (!offer.known || names.includes(choice)) ? choice : undefined;
  const installed = offer.agents.flatMap(([name, isInstalled]) => (isInstalled ? [name] : []));
  const agent = stillOffered(draft.agent, installed) ?? "shell";
  const runtime = stillOffered(draft.runtime, offer.runtimes);
  const { repo = offer.repo, worktree = true } = draft;
  const info = offer.infoOf(agent);
  const support = supportOf(info?.capabilities, info?.asks);
  const choice = useBeadChoice(repo, source === "bead", from?.bead);
  const bead = source === "bead" ? choice.chosen?.id : undefined;
  const ready = !waiting && (source === "manual" || bead !== undefined);

  const field = (name: Exclude<keyof Draft, "worktree">, value = draft[name]) => ({
    className: "input",
    value: value ?? "",
    onChange: ({ target }: { target: { value: string } }) => setDraft({ ...draft, [name]: target.value }),
  });

  const submit = () => {
    const settings = settingsOf(draft, support);
    // Leave to run without asking is given afresh each time.
    usePreferences.setState({ lastChoices: { agent, runtime, worktree, model: settings.model } });
    const given = (text?: string) => text?.trim() || undefined;
    const base = worktree ? given(draft.base) : undefined;
    start({
      ...settings,
      bead,
      agent,
      runtime,
      worktree,
      base,
      repo: given(repo),
      title: given(draft.title),
      prompt: given(draft.prompt),
    });
  };

  const switchTo = (value: string) => {
    const source = value === "bead" ? "bead" : "manual";
    setSource(source);
    usePreferences.setState({ source });
  };

  useEffect(() => {
    if (started && session) watch(session.id);
  }, [started, session]);

  return (
    <Dialog title="New session" onClose={closeOverlay}>
      <form
        className="dialog-body fields"
        onKeyDown={startOnEnter}
        onSubmit={(event) => {
          event.preventDefault();
          if (ready) submit();
        }}
      >
        <Tabs.Root className="sources" value={source} onValueChange={switchTo}>
          <Tabs.List className="tabs" aria-label="What to start from">
            <Tabs.Trigger value="bead" onClick={focusFirstField}>
              From bead
            </Tabs.Trigger>
            <Tabs.Trigger value="manual" onClick={focusFirstField}>
              Manual
            </Tabs.Trigger>
          </Tabs.List>
          <Tabs.Content value="bead" tabIndex={-1}>
            <BeadPicker {...choice} />
            {!choice.error && (
              <label>
                Prompt
                <input
                  placeholder={
                    agent === "shell"
                      ? "A command to run. A shell is not given the bead's text."
                      : "Anything to add to the bead's text"
                  }
                  {...field("prompt")}
                />
              </label>
            )}
          </Tabs.Content>
          <Tabs.Content value="manual" tabIndex={-1}>
            <label>
              Prompt
              <textarea
                autoFocus
                rows={4}
                placeholder={`${agent === "shell" ? "A command to run." : "What should it do?"} Leave this empty for a blank session.`}
                {...field("prompt")}
              />
            </label>
          </Tabs.Content>
        </Tabs.Root>
        <div className="field-pair">
          <label>
            Agent
            <select
              {...field("agent", agent)}
              onChange={({ target }) => setDraft({ ...draft, agent: target.value, model: undefined })}
            >
              {offer.agents.map(([name, isInstalled]) => (
                <option key={name} value={name} disabled={!isInstalled}>
                  {isInstalled ? name : `${name} (not installed)`}
                </option>
              ))}
            </select>
          </label>
          <label>
            Title
            <input maxLength={200} placeholder="Optional" {...field("title")} />
          </label>
        </div>
        <SettingsFields support={support} draft={draft} onChange={(change) => setDraft({ ...draft, ...change })} />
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
        {offer.runtimes.length > 1 && (
          <label>
            Runtime
            <select {...field("runtime", runtime ?? "tmux")}>
              {offer.runtimes.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
        )}
        <label className="row">
          <input
            type="checkbox"
            checked={worktree}
            onChange={({ target }) => setDraft({ ...draft, worktree: target.checked })}
          />
          Work in a fresh worktree, on its own branch
        </label>
        {offer.noWorker && <p className="dim">No worker is online. The session will wait in the queue for one.</p>}
        {problem && <Failure title="The session did not start" problem={problem} />}
        <div className="row">
          <span className="grow row dim" role="status">
            {waiting && <StatusMark mark="waiting" />}
            {waiting && (session?.status === "starting" ? "Setting it up…" : "Waiting for a worker…")}
          </span>
          {waiting && session ? (
            <Button onClick={() => watch(session.id, "terminal")}>Watch it start</Button>
          ) : (
            <Button onClick={closeOverlay}>Cancel</Button>
          )}
          <Button type="submit" look="primary" disabled={!ready}>
            Start
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
