// Browser notifications. Hidden tabs poll for events, so every tab gets every event. The first tab to take the event's
// lock shows the notification.
import type { LogEvent, Session } from "../../api/types";
import { sleep } from "../../lib/sleep";
import { addFeedListener } from "../connection/feed";
import { previewText } from "../events/wording";
import { usePreferences } from "../preferences/store";
import { sessionLink } from "../routing/links";
import { navigateTo } from "../routing/route";
import { useSessions } from "../sessions/store";
import { reportFailure, showToast } from "./alerts";

/** An event that is older than this causes no notification, so a tab holds the event's lock only for this long. */
const maxEventAge = 10 * 60_000;

const shown = new Map<string, Notification>();
const supported = isSecureContext && "Notification" in window;
const isOn = ({ notify }: { notify: boolean }) => notify && supported && Notification.permission === "granted";

export const useNotifying = () => usePreferences(isOn);

/** Turns notifications on or off. Call it from a click, because browsers ask for permission only then. */
export async function toggleNotifications() {
  if (isOn(usePreferences.getState())) return usePreferences.setState({ notify: false });
  if (supported && (await Notification.requestPermission()) === "granted") usePreferences.setState({ notify: true });
  else showToast("This browser does not allow notifications from this page. Its site settings can change that.");
}

/** Notifies the user of escalations and finished work, until the returned function is called. */
export function startNotifying(): () => void {
  return addFeedListener({ onEvents: (events) => events.forEach(notifyIfNeeded) });
}

function notifyIfNeeded(event: LogEvent) {
  if (event.type === "escalation.closed") shown.get(event.payload.id)?.close();
  const session = useSessions.getState().byId.get(event.session_id);
  const content = session && contentOf(event, session);
  if (!content || !isOn(usePreferences.getState()) || Date.now() - Date.parse(event.time) > maxEventAge) return;

  navigator.locks
    .request(`andon.told.${event.id}`, { ifAvailable: true }, async (claim) => {
      if (!claim) return;
      if (!isWatched(session)) show(session, content);
      await sleep(maxEventAge);
    })
    .catch((error) => reportFailure("Could not show a notification", error));
}

interface NotificationContent {
  tag: string;
  body: string;
}

/**
 * Returns the notification for an event, if any. The session may be newer than the event, and there is no notification
 * if the escalation is already closed or the work has continued.
 */
function contentOf({ id, type, payload }: LogEvent, session: Session): NotificationContent | undefined {
  if (type === "escalation.opened" && session.waiting.some(({ id }) => id === payload.id)) {
    const lines = new Set([payload.title, previewText(payload.detail)]);
    return { tag: payload.id, body: [...lines].join("\n").trim() };
  }
  if (type === "work.finished" && payload.outcome !== "cancelled" && session.finished) {
    return { tag: id, body: "Finished, and ready to review" };
  }
  return undefined;
}

function isWatched({ id }: Session) {
  return !document.hidden && document.hasFocus() && new URLSearchParams(location.search).get("session") === id;
}

function show({ id, title }: Session, content: NotificationContent) {
  const notification = new Notification(title, content);
  shown.set(content.tag, notification);
  notification.onclose = () => shown.delete(content.tag);
  notification.onclick = () => {
    focus();
    navigateTo(sessionLink(id));
    notification.close();
  };
}
