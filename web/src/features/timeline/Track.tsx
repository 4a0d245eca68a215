import { type CSSProperties, type KeyboardEvent, memo, type PointerEvent, useRef, useState } from "react";
import type { Session } from "../../api/types";
import type { Moment } from "../../state/derived/moment";
import { clockTime } from "../../ui/format";
import type { Axis } from "./axis";
import type { Mark } from "./marks";

const steps = 10_000;
const thumb = 12;
/** The pointer snaps to a mark that is within this many pixels. */
const reach = 6;

interface Props {
  axis: Axis;
  marks: Mark[];
  waiting: Session["waiting"];
  /** Without one, it is now. */
  moment?: Moment;
  words: string;
  onMove(moment?: Moment): void;
  keys: Record<string, () => void>;
}

/** The line with its marks. A native slider lies over it, and takes the pointer and the keys. */
export function Track({ axis: growing, marks, waiting, moment, words, onMove, keys }: Props) {
  // The marks hold still under the pointer.
  const [held, hold] = useState<Axis>();
  const axis = held ?? growing;
  const place = moment ? axis.placeOf(moment.time) : 1;
  const slider = useRef<HTMLInputElement>(null);
  const [hovered, setHovered] = useState<Mark>();

  const markNear = (place: number) => {
    let nearest: Mark | undefined;
    let least = reach / ((slider.current?.clientWidth ?? 0) - thumb);
    for (const mark of marks) {
      const distance = Math.abs(axis.placeOf(mark.time) - place);
      if (distance <= least) {
        nearest = mark;
        least = distance;
      }
    }
    return nearest;
  };
  const moveTo = (place: number) => onMove(place >= 1 ? undefined : { time: axis.timeAt(place) });
  const dragTo = (place: number) => {
    const mark = place > 0 && place < 1 && markNear(place);
    if (mark) onMove({ time: mark.time, seq: mark.seq });
    else moveTo(place);
  };
  const hover = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    setHovered(markNear((clientX - left - thumb / 2) / (width - thumb)));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const stride = event.shiftKey ? 0.1 : 0.01;
    const press = {
      ...keys,
      ArrowLeft: () => moveTo(place - stride),
      ArrowRight: () => moveTo(place + stride),
      Home: () => moveTo(0),
      End: () => moveTo(1),
    }[event.key];
    if (!press || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    press();
  };

  return (
    <div className={held ? "track grow held" : "track grow"} style={at(place)}>
      <Marks axis={axis} marks={marks} waiting={waiting} />
      <input
        ref={slider}
        type="range"
        aria-label="Moment"
        aria-valuetext={words}
        max={steps}
        value={Math.round(place * steps)}
        onChange={({ target }) => dragTo(target.valueAsNumber / steps)}
        onKeyDown={onKeyDown}
        onPointerMove={hover}
        onPointerEnter={() => hold(growing)}
        onPointerLeave={() => {
          hold(undefined);
          setHovered(undefined);
        }}
      />
      {hovered && (
        <p className="track-tip row" style={at(axis.placeOf(hovered.time))}>
          <span className="clip">{hovered.label}</span>
          <time className="dim">{clockTime(hovered.time)}</time>
        </p>
      )}
    </div>
  );
}

const at = (place: number) => ({ "--place": place }) as CSSProperties;

const Marks = memo(({ axis, marks, waiting }: Pick<Props, "axis" | "marks" | "waiting">) => {
  // Of the marks of one kind that fall on one spot, only the last is drawn.
  const drawn = new Map(marks.map((mark) => [`${mark.kind} ${Math.round(axis.placeOf(mark.time) * 400)}`, mark]));
  return [...drawn.values()].map(({ seq, kind, time, label, escalation }) => {
    const open = waiting.some(({ id }) => id === escalation);
    return (
      <i
        key={seq}
        data-mark={label}
        className={`track-mark ${kind}${open ? " open" : ""}`}
        style={at(axis.placeOf(time))}
      />
    );
  });
});
