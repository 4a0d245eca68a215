import "./rail.css";
import { Plus } from "lucide-react";
import { memo, useEffect, useEffectEvent, useMemo, useState } from "react";
import { canWrite } from "../../state/connection/access";
import { landingLabel } from "../../state/derived/landing";
import { isLive, nonDefaultRuntime, waitReason } from "../../state/derived/session";
import { isGuess, matchesFilter, needsAttention, type SessionSummary } from "../../state/derived/summary";
import { previewText } from "../../state/events/wording";
import { enterSession, openOverlay } from "../../state/page/intents";
import { useAgentName } from "../../state/queries/useAgentName";
import { sessionLink } from "../../state/routing/links";
import { resume } from "../../state/sessions/actions";
import { useLostSessions, useSummaries } from "../../state/sessions/store";
import { Age } from "../../ui/Age";
import { Button } from "../../ui/Button";
import { ConflictMark } from "../../ui/ConflictMark";
import { plural } from "../../ui/format";
import { LinesChanged } from "../../ui/LinesChanged";
import { Link } from "../../ui/Link";
import { GuessMark, StatusMark } from "../../ui/StatusMark";
import { useStableOrder } from "../../ui/useStableOrder";
import { useVirtualRows } from "../../ui/useVirtualRows";

type Row = { key: string; heading: string } | { key: string; summary: SessionSummary };

const heightOf = (row: Row) => ("heading" in row ? 32 : 52);

function group(name: string, summaries: SessionSummary[]): Row[] {
  const rows = summaries.map((summary) => ({ key: summary.session.id, summary }));
  return [{ key: name, heading: `${name} · ${rows.length}` }, ...rows];
}

function rowsOf(summaries: SessionSummary[]): Row[] {
  const ended = summaries.filter(({ session }) => !isLive(session));
  const live = summaries.filter(({ session }) => isLive(session));
  return [...group("Live", live), ...(ended.length > 0 ? group("Ended", ended) : [])];
}

/** The rail is the filterable list of sessions on the left of the workspace. */
export function Rail({ currentId }: { currentId?: string }) {
  const summaries = useSummaries();
  const [filter, setFilter] = useState("");
  const found = useMemo(() => summaries.filter((summary) => matchesFilter(summary, filter)), [summaries, filter]);
  const [rows, listProps] = useStableOrder(
    useMemo(() => rowsOf(found), [found]),
    filter,
  );
  const { scroller, canvas, visible, virtualizer } = useVirtualRows(rows, heightOf);

  const bringIntoView = useEffectEvent((id?: string) => {
    const index = rows.findIndex(({ key }) => key === id);
    if (index >= 0) virtualizer.scrollToIndex(index);
  });
  useEffect(() => bringIntoView(currentId), [currentId]);

  const lost = useLostSessions();
  return (
    <nav className="rail column" aria-label="Sessions">
      <div className="rail-tools row">
        <input
          type="search"
          className="input grow"
          aria-label="Filter sessions"
          placeholder="Filter"
          data-filter
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || !found[0]) return;
            event.preventDefault();
            enterSession(found[0].session.id);
          }}
        />
        {canWrite() && (
          <Button variant="primary" onClick={() => openOverlay({ name: "new-session" })}>
            <Plus size={14} strokeWidth={2.4} />
            New
          </Button>
        )}
      </div>
      <div ref={scroller} className="scroller" {...listProps}>
        <ul style={canvas}>
          {visible.map(({ row, style }) => (
            <li key={row.key} style={style}>
              {"heading" in row ? (
                <h2 className="rail-heading caption">{row.heading}</h2>
              ) : (
                <RailRow {...row.summary} current={row.key === currentId} />
              )}
            </li>
          ))}
        </ul>
        {found.length === 0 && <p className="rail-empty dim">{filter ? "No session matches" : "No sessions yet"}</p>}
      </div>
      {lost.length > 0 && canWrite() && (
        <div className="rail-lost row">
          <StatusMark mark="away" />
          <span className="grow">{plural(lost.length, "lost session")}</span>
          <Button small onClick={() => resume.run(lost)}>
            Resume all
          </Button>
        </div>
      )}
    </nav>
  );
}

const RailRow = memo(({ current, ...summary }: SessionSummary & { current: boolean }) => {
  const { session, mark, label } = summary;
  const agent = useAgentName(session);
  const activity = mark === "working" ? session.activity : waitReason(session);
  const faded = !isLive(session) && !needsAttention(summary) && !current;
  return (
    <Link
      className="rail-row"
      href={sessionLink(session.id)}
      aria-current={current ? "page" : undefined}
      onNavigate={() => enterSession(session.id)}
    >
      <StatusMark mark={mark} />
      <span className="row">
        <span className={faded ? "grow clip dim" : "grow clip"} title={session.title}>
          {session.title}
        </span>
        <Age since={session.ended_at ?? session.created_at} />
      </span>
      <span className="rail-activity row">
        <span className={mark === "asking" ? "grow clip needs" : "grow clip dim"}>
          {mark === "asking" || label === landingLabel(session)
            ? label
            : [agent, nonDefaultRuntime(session), previewText(activity ?? "") || label.toLowerCase()]
                .filter(Boolean)
                .join(" · ")}
          {isGuess(session, label) && <GuessMark />}
          {mark === "unseen" && <span className="sr-only">, not seen yet</span>}
        </span>
        {session.conflicts.length > 0 && <ConflictMark />}
        <LinesChanged {...session.changes} />
      </span>
    </Link>
  );
});
