import "./rail.css";
import { Plus } from "lucide-react";
import { memo, useEffect, useEffectEvent, useMemo, useState } from "react";
import { mayAct } from "../../state/connection/access";
import { landingWords } from "../../state/derived/landing";
import { isLive, unusualRuntime, waitOf } from "../../state/derived/session";
import { isGuess, matches, needsYou, type Standing } from "../../state/derived/summary";
import { gist } from "../../state/events/wording";
import { enterSession, openOverlay } from "../../state/page/intents";
import { useAgentName } from "../../state/queries/useAgentName";
import { sessionLink } from "../../state/routing/links";
import { resume } from "../../state/sessions/actions";
import { useLost, useStandings } from "../../state/sessions/store";
import { Age } from "../../ui/Age";
import { Button } from "../../ui/Button";
import { ClashMark } from "../../ui/ConflictMark";
import { plural } from "../../ui/format";
import { LinesChanged } from "../../ui/LinesChanged";
import { Link } from "../../ui/Link";
import { Guess, StatusMark } from "../../ui/StatusMark";
import { useHeldOrder } from "../../ui/useStableOrder";
import { useVirtualRows } from "../../ui/useVirtualRows";

type Row = { key: string; heading: string } | { key: string; standing: Standing };

const heightOf = (row: Row) => ("heading" in row ? 32 : 52);

function group(name: string, standings: Standing[]): Row[] {
  const rows = standings.map((standing) => ({ key: standing.session.id, standing }));
  return [{ key: name, heading: `${name} · ${rows.length}` }, ...rows];
}

function rowsOf(standings: Standing[]): Row[] {
  const ended = standings.filter(({ session }) => !isLive(session));
  const live = standings.filter(({ session }) => isLive(session));
  return [...group("Live", live), ...(ended.length > 0 ? group("Ended", ended) : [])];
}

export function Rail({ currentId }: { currentId?: string }) {
  const standings = useStandings();
  const [filter, setFilter] = useState("");
  const found = useMemo(() => standings.filter((standing) => matches(standing, filter)), [standings, filter]);
  const [rows, hold] = useHeldOrder(
    useMemo(() => rowsOf(found), [found]),
    filter,
  );
  const { scroller, canvas, visible, virtualizer } = useVirtualRows(rows, heightOf);

  const bringIntoView = useEffectEvent((id?: string) => {
    const index = rows.findIndex(({ key }) => key === id);
    if (index >= 0) virtualizer.scrollToIndex(index);
  });
  useEffect(() => bringIntoView(currentId), [currentId]);

  const lost = useLost();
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
        {mayAct() && (
          <Button look="primary" onClick={() => openOverlay({ name: "new-session" })}>
            <Plus size={14} strokeWidth={2.4} />
            New
          </Button>
        )}
      </div>
      <div ref={scroller} className="scroller" {...hold}>
        <ul style={canvas}>
          {visible.map(({ row, style }) => (
            <li key={row.key} style={style}>
              {"heading" in row ? (
                <h2 className="rail-heading caption">{row.heading}</h2>
              ) : (
                <RailRow {...row.standing} current={row.key === currentId} />
              )}
            </li>
          ))}
        </ul>
        {found.length === 0 && <p className="rail-empty dim">{filter ? "No session matches" : "No sessions yet"}</p>}
      </div>
      {lost.length > 0 && mayAct() && (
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

const RailRow = memo(({ current, ...standing }: Standing & { current: boolean }) => {
  const { session, mark, words } = standing;
  const agent = useAgentName(session);
  const doing = mark === "working" ? session.activity : waitOf(session);
  const faded = !isLive(session) && !needsYou(standing) && !current;
  return (
    <Link
      className="rail-row"
      href={sessionLink(session.id)}
      aria-current={current ? "page" : undefined}
      onFollow={() => enterSession(session.id)}
    >
      <StatusMark mark={mark} />
      <span className="row">
        <span className={faded ? "grow clip dim" : "grow clip"} title={session.title}>
          {session.title}
        </span>
        <Age since={session.ended_at ?? session.created_at} />
      </span>
      <span className="rail-doing row">
        <span className={mark === "asking" ? "grow clip needs" : "grow clip dim"}>
          {mark === "asking" || words === landingWords(session)
            ? words
            : [agent, unusualRuntime(session), gist(doing ?? "") || words.toLowerCase()].filter(Boolean).join(" · ")}
          {isGuess(session, words) && <Guess />}
          {mark === "unseen" && <span className="unseen-text">, not seen yet</span>}
        </span>
        {session.conflicts.length > 0 && <ClashMark />}
        <LinesChanged {...session.changes} />
      </span>
    </Link>
  );
});
