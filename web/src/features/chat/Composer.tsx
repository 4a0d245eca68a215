import { X } from "lucide-react";
import type { KeyboardEvent } from "react";
import type { Session } from "../../api/types";
import { hasCapability, hasChat, isLive } from "../../state/derived/session";
import { useDraft } from "../../state/page/drafts";
import { interrupt } from "../../state/sessions/actions";
import { Button, IconButton } from "../../ui/Button";
import { Failure } from "../../ui/states";
import { ModelSelect } from "./ModelSelect";
import type { Transcript } from "./transcript";
import { useComposerFocus } from "./useComposerFocus";
import { useSend } from "./useSend";

interface Props {
  session: Session;
  transcript: Transcript;
  onSent(): void;
}

/** The field and buttons that send a message to the agent. */
export function Composer({ session, transcript, onSent }: Props) {
  const { id } = session;
  const [text = "", setText] = useDraft<string>(id);
  const { send, sending, failure, dismiss } = useSend(transcript);
  const field = useComposerFocus(id);
  const live = isLive(session);
  const busy = !session.status_guessed && (session.status === "working" || session.status === "prompting");
  const canSend = live && !sending && text.trim() !== "";

  const submit = async ({ steer }: { steer: boolean }) => {
    if (!canSend) return;
    const accepted = await send({ text, steer });
    if (accepted) onSent();
  };

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    if (event.key === "Escape") event.currentTarget.closest("main")?.focus();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    void submit({ steer: busy && hasChat(session) && (event.ctrlKey || event.metaKey) });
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
        <span className="grow">{hasCapability(session, "model") && <ModelSelect session={session} />}</span>
        {busy && interrupt.appliesTo(session) && (
          <Button variant="quiet" className="phone-only" onClick={() => interrupt.run([session])}>
            Interrupt
          </Button>
        )}
        {busy && hasChat(session) && (
          <Button
            disabled={!canSend}
            title="Send it during the current turn (Ctrl+Enter)"
            onClick={() => submit({ steer: true })}
          >
            Steer
          </Button>
        )}
        <Button
          variant="primary"
          disabled={!canSend}
          title={busy ? "Send it when the turn ends" : undefined}
          onClick={() => submit({ steer: false })}
        >
          {busy ? "Queue" : "Send"}
        </Button>
      </div>
    </div>
  );
}
