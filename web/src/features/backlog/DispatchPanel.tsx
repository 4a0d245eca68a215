import "../../ui/fields.css";
import type { MouseEvent } from "react";
import { problemOf } from "../../api/problem";
import type { Dispatch, DispatchPlan } from "../../api/types";
import { useDraft } from "../../state/page/drafts";
import { Button } from "../../ui/Button";
import { plural } from "../../ui/format";
import { StatusMark } from "../../ui/StatusMark";
import { Failure } from "../../ui/states";
import { DispatchFields } from "./DispatchFields";
import { dispatchOf, phaseOf, useDryRun, useSetDispatch } from "./useDispatch";
import { type DispatchEdits, useDispatchForm } from "./useDispatchForm";

const phases = {
  off: { mark: "ended", word: "Off", meaning: "Turn it on, and ready beads start by themselves, by priority." },
  on: { mark: "working", word: "On", meaning: "Ready beads start by themselves, by priority." },
  paused: { mark: "idle", word: "Paused", meaning: "Nothing starts, lands or is sent back by itself." },
  draining: {
    mark: "idle",
    word: "Draining",
    meaning: "Nothing new starts, and sessions that have started can finish.",
  },
} as const;

interface Props {
  repo: string;
  plan?: DispatchPlan;
  hasCheck: boolean;
  /** The branch that is checked out in the repo. It is empty if there is none. */
  checkedOut: string;
}

/** Shows and controls a repo's dispatch, which starts sessions for ready beads automatically. */
export function DispatchPanel({ repo, plan, hasCheck, checkedOut }: Props) {
  const saved = plan ? dispatchOf(plan) : { repo };
  const [edits, setEdits] = useDraft<DispatchEdits>(`dispatch:${repo}`);
  const draft = useDispatchForm(saved, edits ?? {}, hasCheck, checkedOut);
  const set = useSetDispatch();
  const dryRun = useDryRun();
  const phase = phaseOf(plan);
  const { mark, word, meaning } = phases[phase];
  const base = saved.enabled ? saved.base : draft.dispatch.base;

  const put = (dispatch: Dispatch, onSuccess?: () => void) => {
    if (set.isPending) return;
    dryRun.reset();
    set.mutate(dispatch, { onSuccess });
  };
  const save = (change?: Dispatch) => put({ ...draft.dispatch, ...change }, () => setEdits(undefined));
  const ifValid = (run: () => void) => (event: MouseEvent<HTMLButtonElement>) => {
    if (event.currentTarget.form?.reportValidity()) run();
  };
  // These buttons ignore unsaved edits, so that invalid settings can never prevent pausing or draining.
  const control = (label: string, change: Dispatch, variant?: "primary") => (
    <Button variant={variant} aria-disabled={set.isPending} onClick={() => put({ ...saved, ...change })}>
      {label}
    </Button>
  );

  return (
    <form
      className="fields"
      onSubmit={(event) => {
        event.preventDefault();
        save();
      }}
    >
      <section>
        <h3 className="caption">Dispatch</h3>
        <p className="row" role="status">
          <StatusMark mark={mark} />
          <strong className="grow">{word}</strong>
          {plan && phase !== "off" && <span className="dim">{`${plan.in_progress} of ${plan.max} in progress`}</span>}
        </p>
        <p className="dim">{meaning}</p>
        {base && (
          <p className="dim">
            New work starts from <code>{base}</code>, and lands there.
          </p>
        )}
        <div className="dispatch-buttons">
          {!saved.enabled && (
            <Button
              variant="primary"
              aria-disabled={set.isPending}
              onClick={ifValid(() => save({ enabled: true, paused: false }))}
            >
              Turn on
            </Button>
          )}
          {phase === "paused" && control("Resume", { paused: false }, saved.enabled ? "primary" : undefined)}
          {(phase === "on" || phase === "draining") && control("Pause", { paused: true })}
          {saved.enabled && control(plan?.in_progress ? "Drain" : "Turn off", { enabled: false, paused: false })}
          <Button
            aria-disabled={dryRun.isPending}
            onClick={ifValid(() => dryRun.isPending || dryRun.mutate(draft.dispatch))}
          >
            Dry run
          </Button>
        </div>
        {plan?.problem && <Failure title="It can't start anything" problem={{ detail: plan.problem }} />}
        {set.error && <Failure title="Dispatch was not changed" problem={problemOf(set.error)} />}
        {dryRun.error && <Failure title="The dry run failed" problem={problemOf(dryRun.error)} />}
      </section>
      {dryRun.data && <DryRunResult {...dryRun.data} />}
      <section>
        <h3 className="caption">Settings</h3>
        <DispatchFields
          {...draft}
          onChange={(change) => {
            setEdits({ ...edits, ...change });
            dryRun.reset();
          }}
        />
        {edits && (
          <div className="dispatch-buttons">
            <Button type="submit" aria-disabled={set.isPending}>
              Save
            </Button>
            <Button variant="quiet" onClick={() => setEdits(undefined)}>
              Undo
            </Button>
          </div>
        )}
      </section>
    </form>
  );
}

function DryRunResult({ next, in_progress, max = 0 }: DispatchPlan) {
  const whyNone =
    in_progress >= max
      ? `Nothing: it has ${plural(in_progress, "session")} in progress already.`
      : "Nothing: no ready bead passes the filters.";
  return (
    <section aria-label="Would start" aria-live="polite">
      <h3 className="caption">Would start</h3>
      {next.length === 0 && <p className="dim">{whyNone}</p>}
      {next.map(({ id, title }) => (
        <p key={id} className="row">
          <code className="clip accent">{id}</code>
          <span className="grow clip" title={title}>
            {title}
          </span>
        </p>
      ))}
    </section>
  );
}
