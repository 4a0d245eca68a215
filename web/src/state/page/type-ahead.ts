// Keys that are typed while a terminal or composer is still on its way. They belong to it, not to the shortcuts.
import { useToken } from "../../api/token";
import { mayAct } from "../connection/access";
import { isLive, wasLaunched } from "../derived/session";
import { routeOf } from "../routing/route";
import { useSessions } from "../sessions/store";
import { useIntents } from "./intents";

/** Keys that are older than this are dropped, and never typed later. */
const maxAge = 10_000;

const namedKeys: Record<string, string> = { Enter: "\n", Backspace: "\b" };

let held = { text: "", since: 0 };

export function installTypeAhead() {
  addEventListener("keydown", hold, true);
  addEventListener("focusin", withdrawIfMovedOn);
  useIntents.subscribe(({ typeInto }, before) => {
    if (typeInto !== before.typeInto) held = { text: "", since: 0 };
  });
}

/** Ends the request for the keyboard, and returns what was typed while it was open. Enter is "\n". */
export function acceptKeyboard(): string {
  const text = Date.now() - held.since < maxAge ? held.text : "";
  useIntents.setState({ typeInto: undefined });
  return text;
}

/** Someone who has opened a menu or gone to the filter must not lose it to a terminal that arrives late. */
function withdrawIfMovedOn({ target }: FocusEvent) {
  if (!(target instanceof Element)) return;
  // After the page has loaded, the filter also gets the focus back from a dialog that has just asked for the keyboard.
  const choseFilter = useIntents.getState().loading && target.matches("[data-filter]");
  if (choseFilter || target.closest("[role=menu]")) useIntents.setState({ typeInto: undefined });
}

function hold(event: KeyboardEvent) {
  const key = [...event.key].length === 1 ? event.key : namedKeys[event.key];
  const isChord = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (!key || isChord || !isKeyboardAwaited() || !(event.target instanceof Element)) return;
  // Fields have their own use for any key, and buttons for Enter and Space until typing has begun.
  if (event.target.closest("input, textarea, select, [role=dialog], [role=menu]")) return;
  if (!held.text && !key.trim() && event.target.closest("button, a")) return;

  event.preventDefault();
  event.stopImmediatePropagation();
  held = {
    text: key === "\b" ? [...held.text].slice(0, -1).join("") : held.text + key,
    since: held.since || Date.now(),
  };
}

function isKeyboardAwaited(): boolean {
  const { typeInto, overlay } = useIntents.getState();
  if (!typeInto || overlay || routeOf(location.pathname, location.search).sessionId !== typeInto) return false;
  if (useToken.getState() === null) return false;
  const { loaded, byId } = useSessions.getState();
  const session = byId.get(typeInto);
  return !loaded || (mayAct() && session !== undefined && isLive(session) && wasLaunched(session));
}
