import { type CSSProperties, type KeyboardEvent, memo, type PointerEvent, useRef, useState } from "react";
import type { Session } from "../../api/types";
import type { Moment } from "../../state/derived/moment";
import { formatTime } from "../../ui/format";
import type { Axis } from "./axis";
import type { TimelineMark } from "./marks";

const steps = 10_000;
const thumbWidth = 12;
/** The pointer snaps to a mark that is within this many pixels. */
const snapDistance = 6;

interface Props {
  axis: Axis;
  marks: TimelineMark[];
  waiting: Session["waiting"];
  /** The selected moment. It is undefined for the present. */
  moment?: Moment;
  valueText: string;
  onMove(moment?: Moment): void;
  keys: Record<string, () => void>;
}

/** Draws the timeline's marks, under a native slider that handles the pointer and the keys. */
export function Track({ axis: liveAxis, marks, waiting, moment, valueText, onMove, keys }: Props) {
  // The axis of a live session grows, so freeze it while the pointer is over the marks.
  const [frozenAxis, setFrozenAxis] = useState<Axis>();
  const axis = frozenAxis ?? liveAxis;
  const position = moment ? axis.positionOf(moment.time) : 1;
  const slider = useRef<HTMLInputElement>(null);
  const [hovered, setHovered] = useState<TimelineMark>();

  const markNear = (position: number) => {
    let nearest: TimelineMark | undefined;
    let minDistance = snapDistance / ((slider.current?.clientWidth ?? 0) - thumbWidth);
    for (const mark of marks) {
      const distance = Math.abs(axis.positionOf(mark.time) - position);
      if (distance <= minDistance) {
        nearest = mark;
        minDistance = distance;
      }
    }
    return nearest;
  };
  const moveTo = (position: number) => onMove(position >= 1 ? undefined : { time: axis.timeAt(position) });
  const dragTo = (position: number) => {
    const mark = position > 0 && position < 1 && markNear(position);
    if (mark) onMove({ time: mark.time, seq: mark.seq });
    else moveTo(position);
  };
  const hover = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    setHovered(markNear((clientX - left - thumbWidth / 2) / (width - thumbWidth)));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const stride = event.shiftKey ? 0.1 : 0.01;
    const press = {
      ...keys,
      ArrowLeft: () => moveTo(position - stride),
      ArrowRight: () => moveTo(position + stride),
      Home: () => moveTo(0),
      End: () => moveTo(1),
    }[event.key];
    if (!press || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    press();
  };

  return (
    <div className={frozenAxis ? "track grow held" : "track grow"} style={positionStyle(position)}>
      <Marks axis={axis} marks={marks} waiting={waiting} />
      <input
        ref={slider}
        type="range"
        aria-label="Moment"
        aria-valuetext={valueText}
        max={steps}
        value={Math.round(position * steps)}
        onChange={({ target }) => dragTo(target.valueAsNumber / steps)}
        onKeyDown={onKeyDown}
        onPointerMove={hover}
        onPointerEnter={() => setFrozenAxis(liveAxis)}
        onPointerLeave={() => {
          setFrozenAxis(undefined);
          setHovered(undefined);
        }}
      />
      {hovered && (
        <p className="track-tip row" style={positionStyle(axis.positionOf(hovered.time))}>
          <span className="clip">{hovered.label}</span>
          <time className="dim">{formatTime(hovered.time)}</time>
        </p>
      )}
    </div>
  );
}

const positionStyle = (position: number) => ({ "--place": position }) as CSSProperties;

const Marks = memo(({ axis, marks, waiting }: Pick<Props, "axis" | "marks" | "waiting">) => {
  // If several marks of one kind have the same position, only the last one is drawn.
  const drawn = new Map(marks.map((mark) => [`${mark.kind} ${Math.round(axis.positionOf(mark.time) * 400)}`, mark]));
  return [...drawn.values()].map(({ seq, kind, time, label, escalation }) => {
    const open = waiting.some(({ id }) => id === escalation);
    return (
      <i
        key={seq}
        data-mark={label}
        className={`track-mark ${kind}${open ? " open" : ""}`}
        style={positionStyle(axis.positionOf(time))}
      />
    );
  });
});
