// Buffers the keys that are typed while a terminal or composer is still loading, so that they do not act as shortcuts.
import { useToken } from "../../api/token";
import { canWrite } from "../connection/access";
import { isLive, wasLaunched } from "../derived/session";
import { parseRoute } from "../routing/route";
import { useSessions } from "../sessions/store";
import { useIntents } from "./intents";

/** Keys that are older than this are dropped, and never typed later. */
const maxAge = 10_000;

const namedKeys: Record<string, string> = { Enter: "\n", Backspace: "\b" };

let buffered = { text: "", since: 0 };

/** Starts listening for keys. Call it once, before the first render. */
export function installTypeAhead() {
  addEventListener("keydown", bufferKey, true);
  addEventListener("focusin", cancelIfFocusMoved);
  useIntents.subscribe(({ focusSessionId }, before) => {
    if (focusSessionId !== before.focusSessionId) buffered = { text: "", since: 0 };
  });
}

/** Ends the pending focus request, and returns the keys that were buffered for it. Enter is "\n". */
export function acceptFocus(): string {
  const text = Date.now() - buffered.since < maxAge ? buffered.text : "";
  useIntents.setState({ focusSessionId: undefined });
  return text;
}

/**
 * Cancels the focus request if the user has opened a menu or gone to the filter, so that a terminal that loads late
 * does not steal the focus.
 */
function cancelIfFocusMoved({ target }: FocusEvent) {
  if (!(target instanceof Element)) return;
  // Focusing the filter cancels only a request that came from a page load. A dialog can also make a request, and may
  // return the focus to the filter when it closes.
  const choseFilter = useIntents.getState().fromPageLoad && target.matches("[data-filter]");
  if (choseFilter || target.closest("[role=menu]")) useIntents.setState({ focusSessionId: undefined });
}

function bufferKey(event: KeyboardEvent) {
  const key = [...event.key].length === 1 ? event.key : namedKeys[event.key];
  const isChord = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (!key || isChord || !isFocusPending() || !(event.target instanceof Element)) return;
  // Fields, dialogs and menus handle their own keys. Buttons and links handle Enter and Space, until typing has begun.
  if (event.target.closest("input, textarea, select, [role=dialog], [role=menu]")) return;
  if (!buffered.text && !key.trim() && event.target.closest("button, a")) return;

  event.preventDefault();
  event.stopImmediatePropagation();
  buffered = {
    text: key === "\b" ? [...buffered.text].slice(0, -1).join("") : buffered.text + key,
    since: buffered.since || Date.now(),
  };
}

function isFocusPending(): boolean {
  const { focusSessionId, overlay } = useIntents.getState();
  if (!focusSessionId || overlay || parseRoute(location.pathname, location.search).sessionId !== focusSessionId)
    return false;
  if (useToken.getState() === null) return false;
  const { loaded, byId } = useSessions.getState();
  const session = byId.get(focusSessionId);
  return !loaded || (canWrite() && session !== undefined && isLive(session) && wasLaunched(session));
}
