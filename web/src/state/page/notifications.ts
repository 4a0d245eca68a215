// The browser's notifications. Hidden tabs poll the log, so every tab hears every event; the first to hear one tells it.
import type { LogEvent, Session } from "../../api/types";
import { sleep } from "../../lib/sleep";
import { listen } from "../connection/feed";
import { gist } from "../events/wording";
import { usePreferences } from "../preferences/store";
import { sessionLink } from "../routing/links";
import { go } from "../routing/route";
import { useSessions } from "../sessions/store";
import { remark, reportFailure } from "./alerts";

/** How long an event is news, and so how long a tab keeps its claim to it. */
const newsFor = 10 * 60_000;

const shown = new Map<string, Notification>();
const supported = isSecureContext && "Notification" in window;
const isOn = ({ notify }: { notify: boolean }) => notify && supported && Notification.permission === "granted";

export const useNotifying = () => usePreferences(isOn);

/** Browsers ask for permission only on a click. */
export async function toggleNotifications() {
  if (isOn(usePreferences.getState())) return usePreferences.setState({ notify: false });
  if (supported && (await Notification.requestPermission()) === "granted") usePreferences.setState({ notify: true });
  else remark("This browser does not allow notifications from this page. Its site settings can change that.");
}

/** Tells of escalations and finished work until the returned function is called. */
export function startNotifying(): () => void {
  return listen({ hear: (events) => events.forEach(consider) });
}

function consider(event: LogEvent) {
  if (event.type === "escalation.closed") shown.get(event.payload.id)?.close();
  const session = useSessions.getState().byId.get(event.session_id);
  const news = session && newsOf(event, session);
  if (!news || !isOn(usePreferences.getState()) || Date.now() - Date.parse(event.time) > newsFor) return;

  navigator.locks
    .request(`andon.told.${event.id}`, { ifAvailable: true }, async (claim) => {
      if (!claim) return;
      if (!isWatched(session)) show(session, news);
      await sleep(newsFor);
    })
    .catch((error) => reportFailure("Could not show a notification", error));
}

interface News {
  tag: string;
  body: string;
}

/** The session may be ahead of the event, which is no news once it has been dealt with. */
function newsOf({ id, type, payload }: LogEvent, session: Session): News | undefined {
  if (type === "escalation.opened" && session.waiting.some(({ id }) => id === payload.id)) {
    const lines = new Set([payload.title, gist(payload.detail)]);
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

function show({ id, title }: Session, news: News) {
  const notification = new Notification(title, news);
  shown.set(news.tag, notification);
  notification.onclose = () => shown.delete(news.tag);
  notification.onclick = () => {
    focus();
    go(sessionLink(id));
    notification.close();
  };
}
