import "./logs.css";
import { SearchX, X } from "lucide-react";
import { useState } from "react";
import { problemOf } from "../../api/problem";
import type { Session } from "../../api/types";
import type { LogEntry } from "../../state/events/log-entries";
import { Button, IconButton } from "../../ui/Button";
import { EmptyState, Failure, Loading } from "../../ui/states";
import { useVirtualRows } from "../../ui/useVirtualRows";
import { useLog } from "./useLog";

const kinds = {
  "": "All events",
  session: "Session",
  worktree: "Worktree",
  message: "Messages",
  turn: "Turns",
  tool: "Tools",
  escalation: "Escalations",
  rule: "Rules",
  job: "Jobs",
  input: "Input",
};
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const heightOf = () => 28;

/** The Logs tab: a searchable list of a session's events. */
export default function LogsPane({ session }: { session: Session }) {
  const [text, setText] = useState("");
  const [type, setType] = useState("");
  const [openKey, setOpenKey] = useState<string>();
  const { entries, error, more, loadingMore, loadMore } = useLog(session.id, text.trim(), type);
  const open = entries?.find(({ key }) => key === openKey);

  return (
    <div className="column">
      <div className="toolbar">
        <input
          type="search"
          className="input grow"
          aria-label="Search the events"
          placeholder="Search the events"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <select className="input" aria-label="Kind of event" onChange={({ target }) => setType(target.value)}>
          {Object.entries(kinds).map(([noun, label]) => (
            <option key={noun} value={noun}>
              {label}
            </option>
          ))}
        </select>
      </div>
      {error && <Failure title="Could not read the events" problem={problemOf(error)} />}
      {!entries && !error && <Loading />}
      {entries?.length === 0 && <EmptyState icon={SearchX} title="No event matches" />}
      {entries && entries.length > 0 && (
        <Entries
          entries={entries}
          scrollKey={`log ${session.id} ${type} ${text}`}
          openKey={openKey}
          onOpen={setOpenKey}
        >
          {more && (
            <Button className="log-more" disabled={loadingMore} onClick={() => loadMore()}>
              Load older events
            </Button>
          )}
        </Entries>
      )}
      {open && <Detail entry={open} onClose={() => setOpenKey(undefined)} />}
    </div>
  );
}

interface EntriesProps {
  entries: LogEntry[];
  scrollKey: string;
  openKey?: string;
  onOpen(key?: string): void;
  children: React.ReactNode;
}

function Entries({ entries, scrollKey, openKey, onOpen, children }: EntriesProps) {
  const { scroller, canvas, visible } = useVirtualRows(entries, heightOf, scrollKey);
  return (
    <div ref={scroller} className="scroller">
      <ul style={canvas} aria-label="Events, newest first">
        {visible.map(({ row: { key, events, text, failed }, style }) => (
          <li key={key} style={style}>
            <button
              type="button"
              className="log-entry"
              aria-expanded={key === openKey}
              onClick={() => onOpen(key === openKey ? undefined : key)}
            >
              <time className="mono dim" dateTime={events[0].time}>
                {clock.format(new Date(events[0].time))}
              </time>
              <span className="log-type mono dim clip wide-only">{events[0].type}</span>
              <span className={failed ? "grow clip bad" : "grow clip"}>{text}</span>
              <span className="dim wide-only">{events[0].actor}</span>
            </button>
          </li>
        ))}
      </ul>
      {children}
    </div>
  );
}

function Detail({ entry: { events }, onClose }: { entry: LogEntry; onClose(): void }) {
  return (
    <section className="log-detail" aria-label="The event in full">
      <IconButton icon={X} label="Close the event" onClick={onClose} />
      <pre>{JSON.stringify(events.length === 1 ? events[0] : events, null, 2)}</pre>
    </section>
  );
}
