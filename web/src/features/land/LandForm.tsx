import "../../ui/fields.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { body, client, once } from "../../api/client";
import { problemOf } from "../../api/problem";
import type { NewLanding, Session } from "../../api/types";
import { useRepo } from "../../state/backlog";
import { closeOverlay } from "../../state/intents";
import { go, sessionLink } from "../../state/route";
import { Button } from "../../ui/Button";
import { DialogFoot } from "../../ui/Dialog";
import { DiffSummary } from "../../ui/DiffSummary";
import { Failure } from "../../ui/states";

type Strategy = NonNullable<NewLanding["strategy"]>;

const strategies: Record<Strategy, string> = {
  squash: "Squash into one commit",
  merge: "Merge, with a merge commit",
  rebase: "Rebase its commits",
};

/** What each session last asked for, which another try after a failure starts from. */
const lastAsked = new Map<string, NewLanding>();

/** The work as it was when the dialog opened. It is never read again, so what lands is what was on show. */
function useWork(id: string) {
  return useQuery({
    queryKey: ["to-land", id],
    queryFn: ({ signal }) => body(client.GET("/sessions/{id}/diff", { params: { path: { id } }, signal })),
    staleTime: "static",
    gcTime: 0,
  });
}

/** With a race, it picks the session as the winner. */
export function LandForm({ session, reviewed, race }: { session: Session; reviewed?: string; race?: string }) {
  const { id } = session;
  const { data: diff, error: unread } = useWork(id);
  const [draft, setDraft] = useState<NewLanding>(
    (session.landing?.state === "failed" && lastAsked.get(id)) || { strategy: "squash", into: session.worktree?.base },
  );
  const change = (part: NewLanding) => setDraft({ ...draft, ...part });
  const land = useMutation({
    mutationFn: (body: NewLanding) =>
      once<unknown>({ id, race, body }, (header) =>
        race
          ? client.POST("/races/{id}/pick", {
              params: { path: { id: race }, header },
              body: { ...body, session_id: id },
            })
          : client.POST("/sessions/{id}/land", { params: { path: { id }, header }, body }),
      ),
  });

  const outdated = diff && reviewed && diff.tree !== reviewed;
  const ready = diff && diff.changes.files > 0 && !outdated && !land.isPending;
  const submit = () => {
    if (!ready) return;
    lastAsked.set(id, draft);
    land.mutate({ ...draft, into: draft.into?.trim(), tree: diff.tree }, { onSuccess: closeOverlay });
  };
  const review = () => {
    closeOverlay();
    go(sessionLink(id, "diff"));
  };

  return (
    <form
      className="dialog-body fields"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      {unread ? (
        <Failure title="Could not read its work" problem={problemOf(unread)} />
      ) : (
        <DiffSummary
          label="What lands"
          diff={diff}
          whole="committed or not"
          none="There is nothing to land: it has no changes."
        />
      )}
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
          rows={3}
          placeholder={session.title}
          value={draft.message ?? ""}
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
            {Object.entries(strategies).map(([name, words]) => (
              <option key={name} value={name}>
                {words}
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
      <WhatFollows repo={session.repo} {...draft} />
      {race && <p className="dim">The other entrants stop, and their work is kept.</p>}
      <DialogFoot failure={land.error && <Failure title="It was not queued" problem={problemOf(land.error)} />}>
        <Button onClick={closeOverlay}>Cancel</Button>
        <Button type="submit" look="primary" disabled={!ready}>
          {draft.pull_request ? "Open the pull request" : "Land"}
        </Button>
      </DialogFoot>
    </form>
  );
}

function WhatFollows({ repo, into, pull_request }: NewLanding & { repo: string }) {
  const { data: info, error } = useRepo(repo);
  const base = into?.trim() || "the base";
  const words = () => {
    if (pull_request)
      return `The branch is pushed, and gh opens the pull request. No check runs here, and ${base} stays as it is.`;
    if (error) return `Could not tell whether a check will run: ${problemOf(error).detail}`;
    if (!info) return "Looking for the repo's check…";
    return info.has_check
      ? `The repo's check will run on the merged result, and ${base} moves only if it passes.`
      : `This repo has no check, so ${base} moves as soon as the work merges cleanly.`;
  };
  return <p className="dim">{words()}</p>;
}
