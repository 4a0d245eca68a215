import "./timeline.css";
import { Pause, Play } from "lucide-react";
import { useEffect, useImperativeHandle, useMemo } from "react";
import { problemOf } from "../../api/problem";
import type { LogEvent, Session } from "../../api/types";
import { filesAt } from "../../state/derived/checkpoints";
import { type Moment, nextAfter } from "../../state/derived/moment";
import { isLive } from "../../state/derived/session";
import { pace, strip } from "../../state/page/playback";
import { useTimeline } from "../../state/queries/useTimeline";
import { returnToLive, showMoment, useIsPast, useMoment } from "../../state/routing/shown-moment";
import { Button, IconButton } from "../../ui/Button";
import { clockTime, duration } from "../../ui/format";
import { useNow } from "../../ui/useNow";
import { axisOf } from "./axis";
import { compare, marksOf } from "./marks";
import { PastBar } from "./PastBar";
import { RewoundNotice } from "./RewoundNotice";
import { Track } from "./Track";
import { useAddress } from "./useMomentFromUrl";
import { usePlaying } from "./usePlayback";

/** The strip at the foot of a session. */
export default function Timeline({ session }: { session: Session }) {
  const { events, error } = useTimeline(session.id);
  useAddress(session.id);
  if (events.length > 0) return <Strip session={session} events={events} />;
  return error && <p className="strip row dim">Could not read the timeline: {problemOf(error).detail}</p>;
}

function Strip({ session, events }: { session: Session; events: LogEvent[] }) {
  const live = isLive(session);
  const now = useNow(live);
  const axis = useMemo(() => axisOf(events, live ? now : undefined), [events, live, now]);
  const marks = useMemo(() => marksOf(events), [events]);
  const past = useIsPast();
  const moment = useMoment(session.id, (moment) => moment);
  const [playing, setPlaying] = usePlaying(session.id, axis.end);
  useEffect(() => pace((time) => nextAfter(events, time)), [events]);

  const move = (to?: Moment) => {
    setPlaying(false);
    if (to) showMoment(session.id, to);
    else returnToLive();
  };
  const step = (by: 1 | -1) => {
    const beyond = marks.filter((mark) => compare(mark, moment) * by > 0);
    const mark = by > 0 ? beyond[0] : beyond.at(-1);
    move(mark ? { time: mark.time, seq: mark.seq } : by > 0 ? undefined : { time: axis.start });
  };
  const togglePlaying = () => {
    if (!past) showMoment(session.id, { time: axis.start });
    setPlaying(!playing);
  };
  useImperativeHandle(strip, () => ({ step, togglePlaying }));

  const latest = live ? "Live" : "End";
  const reached = moment && marks.findLast((mark) => compare(mark, moment) <= 0);
  const label = reached?.label ?? "The start";
  const back = () => step(-1);
  const forward = () => step(1);
  return (
    <section aria-label="Timeline">
      {!past && <RewoundNotice session={session} events={events} />}
      {past && (
        <PastBar session={session} moment={moment} label={label} checkpoint={moment && filesAt(events, moment)} />
      )}
      <div className="strip row">
        <IconButton
          small
          icon={playing ? Pause : Play}
          label={playing ? "Pause" : past ? "Play" : "Play from the start"}
          onClick={togglePlaying}
        />
        <Track
          axis={axis}
          marks={marks}
          waiting={session.waiting}
          moment={moment}
          words={moment ? `${clockTime(moment.time)}: ${label}` : latest}
          onMove={move}
          keys={{ ArrowDown: back, PageDown: back, ArrowUp: forward, PageUp: forward, " ": togglePlaying }}
        />
        <time className="strip-clock mono dim" title="Since the session began">
          {duration((moment?.time ?? axis.end) - axis.start)}
        </time>
        <Button
          small
          look={past ? "primary" : "quiet"}
          className={live && !past ? "strip-latest live" : "strip-latest"}
          title={past ? "Return to the present" : undefined}
          aria-pressed={!past}
          onClick={() => move()}
        >
          {latest}
        </Button>
      </div>
    </section>
  );
}
