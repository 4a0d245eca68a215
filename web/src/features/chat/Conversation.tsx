import { ArrowDown } from "lucide-react";
import { type ReactNode, type Ref, useEffect, useImperativeHandle } from "react";
import { useStore } from "zustand";
import { Button } from "../../ui/Button";
import { ChatRow } from "./ChatRow";
import { type Row, statusRow } from "./rows";
import type { Transcript } from "./transcript";
import { useChatScroll } from "./useChatScroll";

/** Older events are loaded when the reader is this close to the first row. */
const loadAheadRows = 30;

export interface ConversationProps {
  transcript: Transcript;
  rows: (Row | typeof statusRow)[];
  scrollPosition: Transcript["scrollPosition"];
  hasEscalations?: boolean;
  canResend?: boolean;
  goToEndRef?: Ref<() => void>;
  /** The content of the status row. */
  children: ReactNode;
}

/** A virtualized list of chat rows, which loads older events as the reader scrolls up. */
export function Conversation({
  transcript,
  rows,
  scrollPosition,
  hasEscalations,
  canResend = false,
  goToEndRef,
  children,
}: ConversationProps) {
  const { scroller, virtualizer, onScroll, following, goToEnd } = useChatScroll(rows, scrollPosition);
  useImperativeHandle(goToEndRef, () => goToEnd);

  const older = useStore(transcript.state, ({ older }) => older);
  const visible = virtualizer.getVirtualItems();
  const nearTop = (visible[0]?.index ?? Infinity) < loadAheadRows;
  useEffect(() => {
    if (older && nearTop) void transcript.loadMore();
  }, [transcript, older, nearTop]);

  return (
    <div className="chat-stage column">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: needed for keyboard scrolling */}
      <section ref={scroller} className="scroller" aria-label="Conversation" tabIndex={0} onScroll={onScroll}>
        <div className="chat-canvas" style={{ height: virtualizer.getTotalSize() }}>
          {visible.map(({ key, index, start }) => {
            const row = rows[index] ?? statusRow;
            return (
              <div
                key={key}
                ref={virtualizer.measureElement}
                data-index={index}
                className="chat-row"
                style={{ top: start }}
              >
                {row.kind === "now" ? children : <ChatRow row={row} transcript={transcript} canResend={canResend} />}
              </div>
            );
          })}
        </div>
      </section>
      {!following && (
        <Button variant={hasEscalations ? "needed" : undefined} className="chat-latest" onClick={goToEnd}>
          <ArrowDown size={14} />
          {hasEscalations ? "It needs you" : "Latest"}
        </Button>
      )}
    </div>
  );
}
