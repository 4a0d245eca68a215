import { GitFork, History, Link2, Undo2 } from "lucide-react";
import type { Session } from "../../api/types";
import { canWrite } from "../../state/connection/access";
import type { Moment } from "../../state/derived/moment";
import { reportFailure, showToast } from "../../state/page/alerts";
import { openOverlay } from "../../state/page/intents";
import { usePreferences } from "../../state/preferences/store";
import { withParams } from "../../state/routing/links";
import { formatMoment } from "../../state/routing/shown-moment";
import { Button, IconButton } from "../../ui/Button";
import { copyText } from "../../ui/clipboard";
import { formatTime } from "../../ui/format";
import { speeds } from "./usePlayback";

interface Props {
  session: Session;
  moment?: Moment;
  /** The label of the last mark at or before the moment. */
  label: string;
  checkpoint?: string;
}

/** The bar that is shown while viewing the past: the time, the playback settings, and Fork and Rewind. */
export function PastBar({ session: { id: sessionId }, moment, label, checkpoint }: Props) {
  const speed = usePreferences(({ speed }) => speed);
  const skipIdle = usePreferences(({ skipIdle }) => skipIdle);
  const copyLink = (moment: Moment) =>
    copyText(location.origin + withParams({ at: formatMoment(moment) })).then(
      () => showToast("Copied the link to this moment."),
      (error) => reportFailure("Could not copy the link", error),
    );
  return (
    <div className="past-bar row">
      <p className="past-label row">
        <History size={14} className="accent" />
        {moment && <time>{formatTime(moment.time)}</time>}
        <span className="clip dim" title={label}>
          {moment ? label : "Finding the moment…"}
        </span>
      </p>
      <select
        className="input"
        aria-label="Speed"
        value={speed}
        onChange={({ target }) => usePreferences.setState({ speed: Number(target.value) })}
      >
        {speeds.map((speed) => (
          <option key={speed} value={speed}>{`${speed}×`}</option>
        ))}
      </select>
      <label className="row dim">
        <input
          type="checkbox"
          checked={skipIdle}
          onChange={({ target }) => usePreferences.setState({ skipIdle: target.checked })}
        />
        Skip idle
      </label>
      {isSecureContext && moment && (
        <IconButton small icon={Link2} label="Copy the link to this moment" onClick={() => copyLink(moment)} />
      )}
      {checkpoint && canWrite() && (
        <>
          <Button small onClick={() => openOverlay({ name: "fork", sessionId, checkpoint })}>
            <GitFork size={13} className="wide-only" />
            Fork…
          </Button>
          <Button small onClick={() => openOverlay({ name: "rewind", sessionId, checkpoint })}>
            <Undo2 size={13} className="wide-only" />
            Rewind…
          </Button>
        </>
      )}
    </div>
  );
}
