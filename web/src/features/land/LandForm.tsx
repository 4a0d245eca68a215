import "../../ui/fields.css";
import { useState } from "react";
import { problemOf } from "../../api/problem";
import type { NewLanding, Session } from "../../api/types";
import { closeOverlay } from "../../state/page/intents";
import { useRepo } from "../../state/queries/repo";
import { sessionLink } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import { Button } from "../../ui/Button";
import { DialogFoot } from "../../ui/Dialog";
import { DiffSummary } from "../../ui/DiffSummary";
import { Failure } from "../../ui/states";
import { useLand } from "./useLand";
import { useLandingDraft } from "./useLandingDraft";
import { usePreview } from "./usePreview";
import { ForecastConflicts, LandingBlocker, SecretsConsent, UnsentComments } from "./Warnings";

type Strategy = NonNullable<NewLanding["strategy"]>;

const strategies: Record<Strategy, string> = {
  squash: "Squash into one commit",
  merge: "Merge, with a merge commit",
  rebase: "Rebase its commits",
};

/**
 * The form that lands a session's work, which means merging it into a branch. `reviewed` is the tree hash that the user
 * reviewed, if any. With `race`, landing also picks the session as the winner.
 */
export function LandForm({ session, reviewed, race }: { session: Session; reviewed?: string; race?: string }) {
  const { id } = session;
  const [draft, change] = useLandingDraft(session);
  const target = { into: draft.into?.trim(), strategy: draft.strategy, pull_request: draft.pull_request };
  const { preview, error: previewError } = usePreview(id, target);
  const [allowed, setAllowed] = useState<string[]>([]);
  const land = useLand(id, race);

  const outdated = preview && reviewed && preview.tree !== reviewed;
  // A conflict does not block the form, because the failed landing is how the conflict gets sent to the agent.
  const blocked = preview?.refusal && preview.conflicts.length === 0;
  const consented = preview?.secrets.every((path) => allowed.includes(path));
  const ready = preview && consented && !blocked && !outdated && !land.isPending;
  const submit = () => {
    if (!ready) return;
    const { tree, token, secrets } = preview;
    const queued = () => {
      change({ sent: true });
      closeOverlay();
    };
    land.mutate(
      { ...target, message: draft.message, tree, preview: token, allow_secrets: secrets },
      { onSuccess: queued },
    );
  };
  const review = () => {
    closeOverlay();
    navigateTo(sessionLink(id, "diff"));
  };

  return (
    <form
      className="dialog-body fields"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      {previewError ? (
        <Failure title="Could not work out what would land" problem={problemOf(previewError)} />
      ) : target.into ? (
        <DiffSummary
          label="What lands"
          diff={preview}
          suffix="committed or not"
          emptyText={`There is nothing to land: ${target.into} has all of its work.`}
        />
      ) : (
        <p className="dim">Name the branch to land into.</p>
      )}
      {preview && <LandingBlocker preview={preview} />}
      {preview && <SecretsConsent secrets={preview.secrets} allowed={allowed} onChange={setAllowed} />}
      <UnsentComments id={id} />
      <ForecastConflicts session={session} />
      {outdated && (
        <Failure
          title="The work has changed since you reviewed it"
          problem={{ detail: "Look at it again before it lands." }}
        >
          <Button onClick={review}>Show the diff</Button>
        </Failure>
      )}
      <label>
        Message
        <textarea
          // biome-ignore lint/a11y/noAutofocus: it is the first field of a dialog
          autoFocus
          className="input"
          rows={4}
          placeholder={preview?.message}
          value={draft.message ?? preview?.message ?? ""}
          onChange={({ target }) => change({ message: target.value })}
          onKeyDown={(event) => {
            if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
          }}
        />
      </label>
      <div className="field-pair">
        <label>
          Strategy
          <select
            className="input"
            disabled={draft.pull_request}
            value={draft.strategy}
            onChange={({ target }) => change({ strategy: target.value as Strategy })}
          >
            {Object.entries(strategies).map(([name, label]) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
        </label>
        <label>
          Into
          <input
            className="input"
            required
            spellCheck={false}
            placeholder="A branch"
            value={draft.into ?? ""}
            onChange={({ target }) => change({ into: target.value })}
          />
        </label>
      </div>
      <label className="row">
        <input
          type="checkbox"
          checked={draft.pull_request ?? false}
          onChange={({ target }) => change({ pull_request: target.checked })}
        />
        Open a pull request instead
      </label>
      <NextStepNote repo={session.repo} {...target} />
      {session.race && !session.landed && <p className="dim">The other entrants stop, and their work is kept.</p>}
      <DialogFoot failure={land.error && <Failure title="It was not queued" problem={problemOf(land.error)} />}>
        <Button onClick={closeOverlay}>Cancel</Button>
        <Button type="submit" variant="primary" disabled={!ready}>
          {draft.pull_request ? "Open the pull request" : "Land"}
        </Button>
      </DialogFoot>
    </form>
  );
}

function NextStepNote({ repo, into, pull_request }: NewLanding & { repo: string }) {
  const { data: info, error } = useRepo(repo);
  const base = into?.trim() || "the base";
  const label = () => {
    if (pull_request)
      return `The branch is pushed, and gh opens the pull request. No check runs here, and ${base} stays as it is.`;
    if (error) return `Could not tell whether a check will run: ${problemOf(error).detail}`;
    if (!info) return "Looking for the repo's check…";
    return info.has_check
      ? `The repo's check will run on the merged result, and ${base} moves only if it passes.`
      : `This repo has no check, so ${base} moves as soon as the work merges cleanly.`;
  };
  return <p className="dim">{label()}</p>;
}
