import { useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { readEvents } from "../../api/events";
import type { Session } from "../../api/types";
import { configure, interrupt } from "../../state/actions";
import { reportFailure } from "../../state/failures";
import { useIntents } from "../../state/intents";
import { keyOf } from "../../state/queries";
import { can, hasChat, isLive, isRunning } from "../../state/standing";
import { Button } from "../../ui/Button";
import { useSend } from "./useSend";

/** What has been typed to each session in this tab, and not sent. */
const useDrafts = create(
  persist<Record<string, string>>(() => ({}), {
    name: "andon.drafts",
    storage: createJSONStorage(() => sessionStorage),
  }),
);

export function Composer({ session, onSent }: { session: Session; onSent(): void }) {
  const { id } = session;
  const text = useDrafts((drafts) => drafts[id] ?? "");
  const { send, sending } = useSend(id);
  const field = useWantedFocus(id);
  const live = isLive(session);
  const busy = !session.status_guessed && (session.status === "working" || session.status === "prompting");
  const canSend = live && !sending && text.trim() !== "";

  const submit = async (steer: boolean) => {
    if (!canSend || !(await send({ text, steer }))) return;
    // The text stays until the core has it, and so does whatever was typed meanwhile.
    useDrafts.setState(({ [id]: now = "" }) => ({ [id]: now.startsWith(text) ? now.slice(text.length) : now }));
    onSent();
  };

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    // Safari ends a composition before the Enter that ends it, which only the key code shows.
    if (event.nativeEvent.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape") event.currentTarget.closest("main")?.focus();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    void submit(busy && hasChat(session) && (event.ctrlKey || event.metaKey));
  };

  return (
    <div className="composer">
      <textarea
        ref={field}
        className="input"
        aria-label="Message"
        placeholder={live ? `Message ${session.agent}` : "Resume the session to send a message"}
        enterKeyHint="send"
        value={text}
        onChange={({ target }) => useDrafts.setState({ [id]: target.value })}
        onKeyDown={onKeyDown}
      />
      <div className="row">
        <span className="grow">{can(session, "model") && <ModelChoice session={session} />}</span>
        {busy && interrupt.appliesTo(session) && (
          <Button look="quiet" className="phone-only" onClick={() => interrupt.run([session])}>
            Interrupt
          </Button>
        )}
        {busy && hasChat(session) && (
          <Button disabled={!canSend} title="Break into the turn (Ctrl+Enter)" onClick={() => submit(true)}>
            Steer
          </Button>
        )}
        <Button
          look="primary"
          disabled={!canSend}
          title={busy ? "Send it when the turn ends" : undefined}
          onClick={() => submit(false)}
        >
          {busy ? "Queue" : "Send"}
        </Button>
      </div>
    </div>
  );
}

function useWantedFocus(sessionId: string) {
  const field = useRef<HTMLTextAreaElement>(null);
  const wanted = useIntents(
    ({ typeInto, typeOn, overlay }) => typeInto === sessionId && typeOn !== "terminal" && !overlay,
  );
  useEffect(() => {
    if (!wanted) return;
    useIntents.setState({ typeInto: undefined });
    field.current?.focus();
  }, [wanted]);
  return field;
}

/** Shows the model in use, which changes only once the agent has taken another. */
function ModelChoice({ session }: { session: Session }) {
  const { id, model = "" } = session;
  const { data: listed = [] } = useQuery({
    queryKey: keyOf("models", id),
    queryFn: ({ signal }) => readEvents(id, { reverse: true, limit: 1, type: ["models.listed"] }, signal),
    select: ({ events: [event] }) => (event?.type === "models.listed" ? event.payload.models : []),
  });
  return (
    <select
      className="composer-model dim"
      aria-label="Model"
      value={model}
      disabled={!isRunning(session) || listed.length === 0}
      onChange={({ target }) =>
        configure(id, { model: target.value }).catch((error) => reportFailure("Could not change the model", error))
      }
    >
      {[...new Set([...listed, model])].map((name) => (
        <option key={name} value={name} disabled={!name}>
          {name || "The agent's own model"}
        </option>
      ))}
    </select>
  );
}
