import { type ReactNode, useLayoutEffect, useRef } from "react";
import { problemOf } from "../../api/problem";
import type { Race, RaceEntry, Session } from "../../api/types";
import { isLanding, landingLabel } from "../../state/derived/landing";
import { isShell, waitReason } from "../../state/derived/session";
import { describeUsage, formatCost } from "../../state/derived/usage";
import { openOverlay } from "../../state/page/intents";
import { sessionLink } from "../../state/routing/links";
import { navigateTo } from "../../state/routing/route";
import { canLand } from "../../state/sessions/actions";
import { useSession } from "../../state/sessions/store";
import { useMarkSeen } from "../../state/sessions/useMarkSeen";
import { Button } from "../../ui/Button";
import { formatDuration, plural } from "../../ui/format";
import { LinesChanged } from "../../ui/LinesChanged";
import { Link } from "../../ui/Link";
import { StatusMark } from "../../ui/StatusMark";
import { useNow } from "../../ui/useNow";
import { describeCheck, entryStates } from "./labels";
import { Patches } from "./Patches";
import { useEntrantDiff } from "./useEntrantDiff";

interface Props {
  race: Race;
  entry: RaceEntry;
  number: number;
  renderEscalations(session: Session): ReactNode;
}

/**
 * Shows one entrant (a session in a race) as a column. Its four sections line up with the sections of the other
 * columns.
 */
export function Entrant({ race, entry, number, renderEscalations }: Props) {
  const { session_id: sessionId, name, model, rank, changes } = entry;
  const session = useSession(sessionId);
  const { data: diff, error } = useEntrantDiff(entry, session);
  useMarkSeen(session);
  const [mark, label] = entryStates[entry.state];
  const hasEscalations = session !== undefined && session.waiting.length > 0;
  const won = race.winner === sessionId;

  // If the winner fails to land, the race has no winner again, and any entrant can be picked.
  const pickable =
    session &&
    canLand(session) &&
    !isLanding(session) &&
    !race.winner &&
    changes.files > 0 &&
    entry.state !== "running";
  const activity =
    session &&
    (landingLabel(session) ?? waitReason(session) ?? (entry.state === "running" ? session.activity : undefined));
  return (
    <section className={won ? "entrant won" : "entrant"} aria-label={`Entrant ${number}, ${name}`}>
      <header className="row">
        <span
          className={rank === 1 ? "entrant-rank first" : "entrant-rank"}
          title={rank === null ? "Not ranked" : "By passing, then by the smaller diff"}
        >
          {rank === null ? "–" : `#${rank}`}
        </span>
        <div className="grow">
          <h3 className="clip">
            {session ? (
              <Link href={sessionLink(sessionId)} title="Open its session" onNavigate={navigateTo}>
                {name}
              </Link>
            ) : (
              name
            )}{" "}
            <span className="dim">{model}</span>
          </h3>
          <p className={hasEscalations ? "row needs" : "row dim"}>
            <StatusMark mark={hasEscalations ? "asking" : mark} />
            <span className="clip">{entry.removed ? "Removed" : hasEscalations ? "Needs you" : activity || label}</span>
          </p>
        </div>
        {pickable && (
          <Button
            variant={rank === 1 ? "primary" : undefined}
            onClick={() => openOverlay({ name: "land", sessionId, race: race.id, tree: diff?.tree })}
          >
            Land this one
          </Button>
        )}
        {won && <span className="tag">picked</span>}
      </header>
      <Facts race={race} entry={entry} hasNoCost={session !== undefined && isShell(session)} />
      <div className="entrant-notes">
        {entry.error && <p className="bad">{entry.error}</p>}
        {hasEscalations && renderEscalations(session)}
        {entry.check_output && <CheckOutput text={entry.check_output} />}
      </div>
      <div className="entrant-work">
        {error && <p className="bad">Could not read its diff: {problemOf(error).detail}</p>}
        {diff && session && <Patches diff={diff} sessionId={sessionId} />}
      </div>
    </section>
  );
}

function Facts({ race, entry, hasNoCost }: { race: Race; entry: RaceEntry; hasNoCost: boolean }) {
  const running = entry.state === "running";
  const now = useNow(running);
  const end = entry.finished_at ? Date.parse(entry.finished_at) : running ? now : undefined;
  const check = describeCheck(entry);
  return (
    <dl className="entrant-facts">
      <Fact name="Check">
        <span className={check.tone}>{check.label}</span>
      </Fact>
      <Fact name={plural(entry.changes.files, "file")}>
        {entry.changes.files > 0 ? <LinesChanged {...entry.changes} /> : <span className="dim">No change</span>}
      </Fact>
      <Fact name="Time">{end ? formatDuration(end - Date.parse(race.created_at)) : "–"}</Fact>
      <Fact name="Cost">
        <span title={describeUsage(entry.usage)}>{hasNoCost ? "–" : formatCost(entry.usage)}</span>
      </Fact>
    </dl>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div>
      <dt className="caption">{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/**
 * Shows the output of the check command (such as `npm test`), scrolled to the end, where failures are usually reported.
 */
function CheckOutput({ text }: { text: string }) {
  const figure = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (text) figure.current?.scrollTo(0, figure.current.scrollHeight);
  }, [text]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <figure ref={figure} className="entrant-output" aria-label="What the check printed" tabIndex={0}>
      <pre>{text}</pre>
    </figure>
  );
}
