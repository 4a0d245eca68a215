import "./chat.css";
import { ArrowDown, MessagesSquare } from "lucide-react";
import { type ReactNode, type Ref, useEffect, useImperativeHandle, useMemo, useRef, useState } from "react";
import { useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import type { Session } from "../../api/types";
import { mayAct } from "../../state/connection/access";
import { watchChat } from "../../state/connection/feed";
import { countBy, nextAfter } from "../../state/derived/checkpoints";
import { hasChat, isLive, waitOf } from "../../state/derived/summary";
import { pace, useIsPast, useMoment } from "../../state/routing/shown-moment";
import { Button } from "../../ui/Button";
import { StatusMark } from "../../ui/StatusMark";
import { Blank, Failure, Loading } from "../../ui/states";
import { ChatRow } from "./ChatRow";
import { Composer } from "./Composer";
import { ForkNote } from "./ForkNote";
import { type Row, rowsOf } from "./rows";
import { type Transcript, transcriptOf } from "./transcript";
import { useChatScroll } from "./useChatScroll";

interface Props {
  session: Session;
  /** Its open escalations, ready to be answered. */
  requests: ReactNode;
}

export default function ChatPane({ session, requests }: Props) {
  const transcript = transcriptOf(session.id);
  const loaded = useStore(transcript.state, ({ loaded }) => loaded);
  const problem = useStore(transcript.state, ({ problem }) => problem);
  const goToEnd = useRef<() => void>(null);

  const past = useIsPast();
  const streams = hasChat(session) && !past;
  useEffect(() => (streams ? watchChat(transcript) : undefined), [transcript, streams]);

  return (
    <div className={past ? "chat past column" : "chat column"}>
      {problem && (
        <Failure title="Could not read the conversation" problem={problem}>
          <Button onClick={() => transcript.readOn()}>Try again</Button>
        </Failure>
      )}
      {session.fork?.history && <ForkNote fork={session.fork} />}
      {loaded && past && <PastConversation transcript={transcript} />}
      {loaded && !past && (
        <LiveConversation session={session} requests={requests} transcript={transcript} goToEndRef={goToEnd} />
      )}
      {!loaded && <div className="column">{!problem && <Loading />}</div>}
      {!past && mayAct() && (
        <div className="chat-foot">
          <Composer session={session} transcript={transcript} onSent={() => goToEnd.current?.()} />
        </div>
      )}
    </div>
  );
}

/** What the session is doing or asking now, between what has happened and what is queued. */
const now = { kind: "now", key: "now" } as const;

function useRows({ state }: Transcript) {
  const events = useStore(state, ({ events }) => events);
  // Only the row that is being written hears of each delta.
  const writing = useStore(
    state,
    useShallow(({ drafts }) =>
      [...drafts.values()].flatMap(({ id, kind, text }) => (kind !== "tool" && /\S/.test(text) ? id : [])),
    ),
  );
  const { settled, queued } = useMemo(() => rowsOf(events), [events]);
  return useMemo(() => {
    const { drafts } = state.getState();
    const unfinished = writing.map(
      (key): Row => ({ key, kind: drafts.get(key)?.kind === "thinking" ? "thinking" : "message" }),
    );
    return [...settled, ...unfinished, now, ...queued];
  }, [state, settled, writing, queued]);
}

function LiveConversation({
  session,
  requests,
  ...rest
}: Props & Pick<ConversationProps, "transcript" | "goToEndRef">) {
  const rows = useRows(rest.transcript);
  const asks = session.waiting.length > 0;
  return (
    <Conversation
      {...rest}
      rows={rows}
      place={rest.transcript.place}
      asks={asks}
      canResend={isLive(session) && mayAct()}
    >
      {asks ? requests : <Doing session={session} blank={rows.length === 1} />}
    </Conversation>
  );
}

/** The conversation as far as it had come by the moment on show. It leaves the live one's place alone. */
function PastConversation({ transcript }: { transcript: Transcript }) {
  const events = useStore(transcript.state, ({ events }) => events);
  const older = useStore(transcript.state, ({ older }) => older);
  const count = useMoment(transcript.sessionId, (moment) => countBy(events, moment));
  const [place] = useState({});
  useEffect(() => pace((time) => (older && count === 0 ? time : nextAfter(events, time))), [events, older, count]);
  const rows = useMemo(() => {
    const { settled, queued } = rowsOf(events.slice(0, count ?? 0));
    return [...settled, now, ...queued];
  }, [events, count]);
  const blank =
    older || count === undefined ? <Loading /> : <Blank icon={MessagesSquare} title="Nothing had been said yet" />;
  return (
    <Conversation transcript={transcript} rows={rows} place={place}>
      {rows.length === 1 && blank}
    </Conversation>
  );
}

interface ConversationProps {
  transcript: Transcript;
  rows: (Row | typeof now)[];
  place: Transcript["place"];
  asks?: boolean;
  canResend?: boolean;
  goToEndRef?: Ref<() => void>;
  /** What stands in the row for now. */
  children: ReactNode;
}

function Conversation({ transcript, rows, place, asks, canResend = false, goToEndRef, children }: ConversationProps) {
  const { scroller, virtualizer, onScroll, following, goToEnd } = useChatScroll(rows, place);
  useImperativeHandle(goToEndRef, () => goToEnd);

  const older = useStore(transcript.state, ({ older }) => older);
  const visible = virtualizer.getVirtualItems();
  const nearTop = (visible[0]?.index ?? Infinity) < 30;
  useEffect(() => {
    if (older && nearTop) void transcript.readOn();
  }, [transcript, older, nearTop]);

  return (
    <div className="chat-stage column">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: keys must scroll it, and its rows come and go */}
      <section ref={scroller} className="scroller" aria-label="Conversation" tabIndex={0} onScroll={onScroll}>
        <div className="chat-canvas" style={{ height: virtualizer.getTotalSize() }}>
          {visible.map(({ key, index, start }) => {
            const row = rows[index] ?? now;
            return (
              <div
                key={key}
                ref={virtualizer.measureElement}
                data-index={index}
                className="chat-row"
                style={{ top: start }}
              >
                {row.kind === "now" ? children : <ChatRow row={row} transcript={transcript} live={canResend} />}
              </div>
            );
          })}
        </div>
      </section>
      {!following && (
        <Button look={asks ? "needed" : undefined} className="chat-latest" onClick={goToEnd}>
          <ArrowDown size={14} />
          {asks ? "It needs you" : "Latest"}
        </Button>
      )}
    </div>
  );
}

const doing: Partial<Record<Session["status"], string>> = {
  queued: "Waiting for a worker…",
  starting: "Starting…",
  working: "Working…",
};

function Doing({ session, blank }: { session: Session; blank: boolean }) {
  const words =
    !session.status_guessed && ((session.status === "starting" && waitOf(session)) || doing[session.status]);
  if (words) {
    return (
      <p className="row dim" role="status">
        <StatusMark mark="waiting" />
        {words}
      </p>
    );
  }
  return (
    blank && (
      <Blank icon={MessagesSquare} title="No messages yet">
        <p>
          {hasChat(session)
            ? "Tell it what to do. The Terminal tab is a shell in its worktree."
            : "A message is typed into its terminal when it is ready for one. Its replies are in the Terminal tab."}
        </p>
      </Blank>
    )
  );
}
