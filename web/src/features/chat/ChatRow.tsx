import { Check, ChevronDown, ChevronRight, Circle, CircleDot, Clock, Info, TriangleAlert } from "lucide-react";
import { memo } from "react";
import { useStore } from "zustand";
import type { PayloadOf } from "../../api/types";
import { Button } from "../../ui/Button";
import { useStablePosition } from "../../ui/useStablePosition";
import { Markdown } from "./Markdown";
import type { Message, Row, SentRow } from "./rows";
import { ToolCard } from "./ToolCard";
import type { Transcript } from "./transcript";
import { useResend } from "./useSend";

export const ChatRow = memo(
  ({ row, transcript, canResend }: { row: Row; transcript: Transcript; canResend: boolean }) => {
    const draft = useStore(transcript.state, ({ drafts }) => drafts.get(row.key)?.text ?? "");
    const unfolded = useStore(transcript.state, ({ unfolded }) => unfolded.has(row.key));
    const toggle = () => transcript.toggle(row.key);

    switch (row.kind) {
      case "sent":
        return <SentMessage row={row} transcript={transcript} canResend={canResend} />;
      case "message":
        return <Markdown text={row.text ?? draft} unfinished={row.text === undefined} />;
      case "thinking":
        return (
          <div className="dim">
            <button type="button" className="chat-fold row" aria-expanded={unfolded} onClick={toggle}>
              {unfolded ? <ChevronDown size={14} /> : <ChevronRight size={14} />}
              {row.text === undefined ? "Thinking…" : "Thought"}
            </button>
            {unfolded && <p className="chat-thought">{row.text ?? draft}</p>}
          </div>
        );
      case "tool":
        return <ToolCard row={row} printed={draft} unfolded={unfolded} onToggle={toggle} />;
      case "plan":
        return <Plan steps={row.steps} />;
      case "note":
        return (
          <div className={row.failed ? "chat-note failed" : "chat-note dim"}>
            {row.failed ? <TriangleAlert size={14} className="bad" /> : <Info size={14} />}
            <div className="grow">
              <p className={row.failed ? "bad" : undefined}>{row.title}</p>
              {row.detail && <pre>{row.detail}</pre>}
            </div>
          </div>
        );
    }
  },
);

const deliveryStates = {
  queued: { Icon: Clock, label: "Queued", tone: "dim" },
  delivered: { Icon: Check, label: "Delivered", tone: "dim" },
  failed: { Icon: TriangleAlert, label: "Not delivered", tone: "bad" },
  uncertain: { Icon: TriangleAlert, label: "It may not have arrived; look before you resend", tone: "bad" },
};

function SentMessage({
  row: { message, delivery },
  transcript,
  canResend,
}: {
  row: SentRow;
  transcript: Transcript;
  canResend: boolean;
}) {
  const { Icon, label, tone } = deliveryStates[delivery?.state ?? "queued"];
  return (
    <article className="chat-sent" aria-label="Your message">
      <p className="chat-bubble">{message.text}</p>
      <p className={`chat-delivery row ${tone}`}>
        <Icon size={12} />
        <span>
          {label}
          {message.steer && ", to steer"}
          {delivery?.error && `: ${delivery.error}`}
        </span>
        {tone === "bad" && <Resend message={message} transcript={transcript} canResend={canResend} />}
      </p>
    </article>
  );
}

function Resend({ message, transcript, canResend }: { message: Message; transcript: Transcript; canResend: boolean }) {
  const { resend, resent, sending, failure } = useResend(transcript, message);
  // A new message moves the ones above it, so the button is briefly disabled after each one.
  const lastMessage = useStore(transcript.state, ({ events }) =>
    String(events.findLast(({ type }) => type === "message.created")?.seq),
  );
  const ready = useStablePosition(lastMessage) && !sending;
  if (resent) return <span className="tag">Sent again</span>;
  return (
    <>
      {failure && <span role="alert">{`${failure.title}: ${failure.problem.detail}`}</span>}
      {canResend && (
        <Button small aria-disabled={!ready} onClick={() => ready && resend()}>
          Resend
        </Button>
      )}
    </>
  );
}

const stepMarks = {
  pending: <Circle size={14} className="dim" role="img" aria-label="To do" />,
  in_progress: <CircleDot size={14} className="accent" role="img" aria-label="Under way" />,
  completed: <Check size={14} className="good" role="img" aria-label="Done" />,
};

function Plan({ steps }: PayloadOf<"plan.updated">) {
  return (
    <ul className="chat-plan" aria-label="Plan">
      {steps.map(({ text, status }, index) => (
        <li key={index} className={status === "completed" ? "dim" : undefined}>
          {stepMarks[status]}
          {text}
        </li>
      ))}
    </ul>
  );
}
