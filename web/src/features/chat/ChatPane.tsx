import "./chat.css";
import { MessagesSquare } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { useStore } from "zustand";
import type { Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { watchChat } from "../../state/connection/feed";
import { countEventsUntil, nextEventTime } from "../../state/derived/moment";
import { hasChat, isLive } from "../../state/derived/session";
import { addChangeSource } from "../../state/page/playback";
import { useIsPast, useMoment } from "../../state/routing/shown-moment";
import { Button } from "../../ui/Button";
import { EmptyState, Failure, Loading } from "../../ui/states";
import { AgentActivity } from "./AgentActivity";
import { Composer } from "./Composer";
import { Conversation, type ConversationProps } from "./Conversation";
import { ForkNote } from "./ForkNote";
import { rowsOf, statusRow } from "./rows";
import { type Transcript, transcriptOf } from "./transcript";
import { useLiveRows } from "./useLiveRows";

interface Props {
  session: Session;
  /** The session's open escalations, rendered by the escalations feature. */
  escalationList: ReactNode;
}

/** The Chat and Messages tabs: a session's conversation and the composer. */
export default function ChatPane({ session, escalationList }: Props) {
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
          <Button onClick={() => transcript.loadMore()}>Try again</Button>
        </Failure>
      )}
      {session.fork?.history && <ForkNote fork={session.fork} />}
      {loaded && past && <PastConversation transcript={transcript} />}
      {loaded && !past && (
        <LiveConversation
          session={session}
          escalationList={escalationList}
          transcript={transcript}
          goToEndRef={goToEnd}
        />
      )}
      {!loaded && <div className="column">{!problem && <Loading />}</div>}
      {!past && canWrite() && (
        <div className="chat-foot">
          <Composer session={session} transcript={transcript} onSent={() => goToEnd.current?.()} />
        </div>
      )}
    </div>
  );
}

function LiveConversation({
  session,
  escalationList,
  ...rest
}: Props & Pick<ConversationProps, "transcript" | "goToEndRef">) {
  const rows = useLiveRows(rest.transcript);
  const hasEscalations = session.waiting.length > 0;
  return (
    <Conversation
      {...rest}
      rows={rows}
      scrollPosition={rest.transcript.scrollPosition}
      hasEscalations={hasEscalations}
      canResend={isLive(session) && canWrite()}
    >
      {hasEscalations ? escalationList : <AgentActivity session={session} blank={rows.length === 1} />}
    </Conversation>
  );
}

/** Shows the conversation up to the selected moment. It does not change the live conversation's scroll position. */
function PastConversation({ transcript }: { transcript: Transcript }) {
  const events = useStore(transcript.state, ({ events }) => events);
  const older = useStore(transcript.state, ({ older }) => older);
  const count = useMoment(transcript.sessionId, (moment) => countEventsUntil(events, moment));
  const [scrollPosition] = useState({});
  useEffect(
    () => addChangeSource((time) => (older && count === 0 ? time : nextEventTime(events, time))),
    [events, older, count],
  );
  const rows = useMemo(() => {
    const { settled, queued } = rowsOf(events.slice(0, count ?? 0));
    return [...settled, statusRow, ...queued];
  }, [events, count]);
  const blank =
    older || count === undefined ? <Loading /> : <EmptyState icon={MessagesSquare} title="Nothing had been said yet" />;
  return (
    <Conversation transcript={transcript} rows={rows} scrollPosition={scrollPosition}>
      {rows.length === 1 && blank}
    </Conversation>
  );
}
