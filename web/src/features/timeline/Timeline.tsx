import "./timeline.css";
import { Pause, Play } from "lucide-react";
import { useEffect, useImperativeHandle, useMemo } from "react";
import { problemOf } from "../../api/problem";
import type { LogEvent, Session } from "../../api/types";
import { checkpointAt } from "../../state/derived/checkpoints";
import { type Moment, nextEventTime } from "../../state/derived/moment";
import { isLive } from "../../state/derived/session";
import { addChangeSource, timelineControls } from "../../state/page/playback";
import { useTimeline } from "../../state/queries/useTimeline";
import { returnToLive, showMoment, useIsPast, useMoment } from "../../state/routing/shown-moment";
import { Button, IconButton } from "../../ui/Button";
import { formatDuration, formatTime } from "../../ui/format";
import { useNow } from "../../ui/useNow";
import { axisOf } from "./axis";
import { compareToMoment, marksOf } from "./marks";
import { PastBar } from "./PastBar";
import { RewoundNotice } from "./RewoundNotice";
import { Track } from "./Track";
import { useMomentFromUrl } from "./useMomentFromUrl";
import { usePlayback } from "./usePlayback";

/** The timeline at the bottom of a session. */
export default function Timeline({ session }: { session: Session }) {
  const { events, error } = useTimeline(session.id);
  useMomentFromUrl(session.id);
  if (events.length > 0) return <TimelineBar session={session} events={events} />;
  return error && <p className="timeline-bar row dim">Could not read the timeline: {problemOf(error).detail}</p>;
}

function TimelineBar({ session, events }: { session: Session; events: LogEvent[] }) {
  const live = isLive(session);
  const now = useNow(live);
  const axis = useMemo(() => axisOf(events, live ? now : undefined), [events, live, now]);
  const marks = useMemo(() => marksOf(events), [events]);
  const past = useIsPast();
  const moment = useMoment(session.id, (moment) => moment);
  const [playing, setPlaying] = usePlayback(session.id, axis.end);
  useEffect(() => addChangeSource((time) => nextEventTime(events, time)), [events]);

  const move = (to?: Moment) => {
    setPlaying(false);
    if (to) showMoment(session.id, to);
    else returnToLive();
  };
  const step = (by: 1 | -1) => {
    const beyond = marks.filter((mark) => compareToMoment(mark, moment) * by > 0);
    const mark = by > 0 ? beyond[0] : beyond.at(-1);
    move(mark ? { time: mark.time, seq: mark.seq } : by > 0 ? undefined : { time: axis.start });
  };
  const togglePlaying = () => {
    if (!past) showMoment(session.id, { time: axis.start });
    setPlaying(!playing);
  };
  useImperativeHandle(timelineControls, () => ({ step, togglePlaying }));

  const latest = live ? "Live" : "End";
  const reached = moment && marks.findLast((mark) => compareToMoment(mark, moment) <= 0);
  const label = reached?.label ?? "The start";
  const back = () => step(-1);
  const forward = () => step(1);
  return (
    <section aria-label="Timeline">
      {!past && <RewoundNotice session={session} events={events} />}
      {past && (
        <PastBar session={session} moment={moment} label={label} checkpoint={moment && checkpointAt(events, moment)} />
      )}
      <div className="timeline-bar row">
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
          valueText={moment ? `${formatTime(moment.time)}: ${label}` : latest}
          onMove={move}
          keys={{ ArrowDown: back, PageDown: back, ArrowUp: forward, PageUp: forward, " ": togglePlaying }}
        />
        <time className="timeline-bar-clock mono dim" title="Since the session began">
          {formatDuration((moment?.time ?? axis.end) - axis.start)}
        </time>
        <Button
          small
          variant={past ? "primary" : "quiet"}
          className={live && !past ? "timeline-bar-latest live" : "timeline-bar-latest"}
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
