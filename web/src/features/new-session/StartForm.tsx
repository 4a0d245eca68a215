import "../../ui/fields.css";
import { type KeyboardEvent, type ReactNode, useEffect } from "react";
import { waitReason } from "../../state/derived/session";
import { closeOverlay, enterSession } from "../../state/page/intents";
import { Button } from "../../ui/Button";
import { DialogFoot } from "../../ui/Dialog";
import { StatusMark } from "../../ui/StatusMark";
import { Failure } from "../../ui/states";
import type { StartProgress } from "./useStart";

/** Submits the form on Enter in any field. Shift+Enter inserts a new line in the prompt. */
function startOnEnter(event: KeyboardEvent<HTMLFormElement>) {
  if (event.key !== "Enter" || event.shiftKey) return;
  if (event.target instanceof HTMLButtonElement) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

function openSession(id: string, tab?: string) {
  closeOverlay();
  enterSession(id, tab);
}

interface Props {
  progress: StartProgress;
  /** `noun` names what is started, such as "race". `verb` is the label of the submit button. */
  noun: string;
  verb: string;
  complete: boolean;
  onSubmit(): void;
  /** Clears the form. It is undefined if there is nothing to clear. */
  onClear?(): void;
  children: ReactNode;
}

/**
 * A form that starts a session, fork or race. It stays open until the session runs, and shows the reason if the start
 * fails.
 */
export function StartForm({
  progress: { session, problem, uncertain, started, waiting },
  noun,
  verb,
  complete,
  onSubmit,
  onClear,
  children,
}: Props) {
  const ready = complete && !waiting;
  useEffect(() => {
    if (started && session) openSession(session.id);
  }, [started, session]);

  const defaultStatus = session?.status === "starting" ? "Setting it up…" : "Waiting for a worker…";
  return (
    <form
      className="dialog-body fields"
      onKeyDown={startOnEnter}
      onSubmit={(event) => {
        event.preventDefault();
        if (ready) onSubmit();
      }}
    >
      {children}
      <DialogFoot
        failure={
          problem && (
            <Failure title={`The ${noun} ${uncertain ? "may not have started" : "did not start"}`} problem={problem} />
          )
        }
      >
        <span className="grow row dim" role="status">
          {waiting && <StatusMark mark="waiting" />}
          {waiting && ((session && waitReason(session)) || defaultStatus)}
        </span>
        {onClear && !waiting && (
          <Button
            variant="quiet"
            onClick={({ currentTarget }) => {
              currentTarget.form?.querySelector<HTMLElement>("input, textarea")?.focus();
              onClear();
            }}
          >
            Clear
          </Button>
        )}
        {waiting && session ? (
          <Button onClick={() => openSession(session.id, "terminal")}>Watch it start</Button>
        ) : (
          <Button onClick={closeOverlay}>Cancel</Button>
        )}
        <Button type="submit" variant="primary" disabled={!ready}>
          {verb}
        </Button>
      </DialogFoot>
    </form>
  );
}
