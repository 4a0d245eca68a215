import "./race.css";
import { ChevronLeft, Flag, Plus } from "lucide-react";
import { type CSSProperties, type ReactNode, useState } from "react";
import { problemOf } from "../../api/problem";
import type { Race, Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import { openOverlay } from "../../state/page/intents";
import { raceLink } from "../../state/routing/links";
import { navigateTo, useParam } from "../../state/routing/route";
import { Age } from "../../ui/Age";
import { Button, IconButton } from "../../ui/Button";
import { Link } from "../../ui/Link";
import { StatusMark } from "../../ui/StatusMark";
import { EmptyState, Failure, Loading } from "../../ui/states";
import { Entrant } from "./Entrant";
import { describeRace } from "./labels";
import { useRace, useRaces } from "./useRaces";

interface Props {
  /** Renders a session's open escalations. */
  renderEscalations(session: Session): ReactNode;
}

/**
 * The races page: the list of races, or the comparison of one race's entrants. A race gives the same prompt to several
 * sessions, its entrants, so that the user can pick the best result.
 */
export default function Races({ renderEscalations }: Props) {
  const id = useParam("race");
  return (
    <main className="column" tabIndex={-1}>
      {id ? <Comparison id={id} renderEscalations={renderEscalations} /> : <RaceList />}
    </main>
  );
}

function RaceList() {
  const { data: races, error } = useRaces();
  return (
    <>
      <div className="toolbar race-head">
        <h2 className="grow">Races</h2>
        {canWrite() && (
          <Button variant="primary" onClick={() => openOverlay({ name: "new-session", race: true })}>
            <Plus size={14} strokeWidth={2.4} />
            New race
          </Button>
        )}
      </div>
      {error && <Failure title="Could not read the races" problem={problemOf(error)} />}
      {!races && !error && <Loading />}
      {races?.length === 0 ? (
        <EmptyState icon={Flag} title="No races yet">
          <p>In a race, several agents try one task. You compare their work, and land the best.</p>
        </EmptyState>
      ) : (
        <ul className="scroller">
          {races?.map((race) => (
            <li key={race.id}>
              <Link className="race-row row" href={raceLink(race.id)} onNavigate={navigateTo}>
                <StatusMark mark={race.state === "running" ? "working" : race.winner ? "ended" : "idle"} />
                <span className="grow clip">{race.title}</span>
                <span className="clip dim wide-only">{race.entries.map(({ name }) => name).join(", ")}</span>
                <span className="clip">{describeRace(race)}</span>
                <Age since={race.created_at} />
              </Link>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function Comparison({ id, renderEscalations }: Props & { id: string }) {
  const { data: race, error } = useRace(id);
  return (
    <>
      <div className="toolbar race-head">
        <IconButton icon={ChevronLeft} label="All races" onClick={() => navigateTo(raceLink())} />
        <h2 className="clip">{race?.title ?? "Race"}</h2>
        {race?.bead && <code className="accent wide-only">{race.bead}</code>}
        {race?.commit && <span className="tag wide-only">from {race.commit.slice(0, 7)}</span>}
        <span className="grow" />
        <span className="clip dim" role="status">
          {race && describeRace(race)}
        </span>
      </div>
      {error && <Failure title="Could not read the race" problem={problemOf(error)} />}
      {!race && !error && <Loading />}
      {race && <Columns key={race.id} race={race} renderEscalations={renderEscalations} />}
    </>
  );
}

/** Shows the entrants, best first. The order is fixed on mount, so that a button never moves under the pointer. */
function Columns({ race, renderEscalations }: Props & { race: Race }) {
  const { entries } = race;
  const rankAt = (index: number) => entries[index]?.rank ?? entries.length + 1;
  const [order] = useState(() => [...entries.keys()].sort((a, b) => rankAt(a) - rankAt(b)));
  return (
    <div className="scroller race" style={{ "--entrants": entries.length } as CSSProperties}>
      {order.map(
        (index) =>
          entries[index] && (
            <Entrant
              key={index}
              race={race}
              entry={entries[index]}
              number={index + 1}
              renderEscalations={renderEscalations}
            />
          ),
      )}
    </div>
  );
}
