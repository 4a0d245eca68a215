import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef } from "react";
import { readEvents } from "../../api/events";
import type { Session } from "../../api/types";
import { can, hasChat, isLive, isRunning } from "../../state/derived/summary";
import { reportOutcome } from "../../state/page/alerts";
import { readDraft, saveDraft, useDraft } from "../../state/page/drafts";
import { useIntents } from "../../state/page/intents";
import { acceptKeyboard } from "../../state/page/type-ahead";
import { keyOf } from "../../state/queries/invalidation";
import { configure, interrupt } from "../../state/sessions/actions";
import { Button, IconButton } from "../../ui/Button";
import { Failure } from "../../ui/states";
import type { Transcript } from "./transcript";
import { useSend } from "./useSend";

interface Props {
  session: Session;
  transcript: Transcript;
  onSent(): void;
}

export function Composer({ session, transcript, onSent }: Props) {
  const { id } = session;
  const [text = "", setText] = useDraft<string>(id);
  const { send, sending, failure, dismiss } = useSend(transcript);
  const field = useWantedFocus(id);
  const live = isLive(session);
  const busy = !session.status_guessed && (session.status === "working" || session.status === "prompting");
  const canSend = live && !sending && text.trim() !== "";

  const submit = async (steer: boolean) => {
    if (canSend && (await send({ text, steer }))) onSent();
  };

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    if (event.key === "Escape") event.currentTarget.closest("main")?.focus();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    void submit(busy && hasChat(session) && (event.ctrlKey || event.metaKey));
  };

  return (
    <div className="composer">
      {failure && (
        <Failure {...failure}>
          <IconButton icon={X} label="Dismiss" onClick={dismiss} />
        </Failure>
      )}
      <textarea
        ref={field}
        className="input"
        aria-label="Message"
        placeholder={live ? `Message ${session.agent}` : "Resume the session to send a message"}
        enterKeyHint="send"
        value={text}
        onChange={({ target }) => setText(target.value || undefined)}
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
    const typedAhead = acceptKeyboard();
    const text = (readDraft<string>(sessionId) ?? "") + typedAhead;
    if (typedAhead) saveDraft(sessionId, text);
    field.current?.focus();
    field.current?.setSelectionRange(text.length, text.length);
  }, [wanted, sessionId]);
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
      onChange={({ target }) => reportOutcome("Could not change the model", configure(id, { model: target.value }))}
    >
      {[...new Set([...listed, model])].map((name) => (
        <option key={name} value={name} disabled={!name}>
          {name || "The agent's own model"}
        </option>
      ))}
    </select>
  );
}
