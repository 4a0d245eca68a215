// The moment of a session's past that is on show. The address names it, and trails it while it moves.
import { create } from "zustand";
import type { Moment } from "../derived/moment";
import { momentLink, withParams } from "./links";
import { navigateTo, useRoute } from "./route";

/** `named` is what the address said when the two last agreed. */
export const useShownMoment = create<{ sessionId?: string; moment?: Moment; inUrl?: string }>(() => ({}));

/** Whether the address asks for a moment. It may take a request to learn when that was. */
export const useIsPast = () => useRoute().at !== undefined;

/** Reads from the moment, so that a component renders only when what it shows of it changes. */
export function useMoment<Part>(sessionId: string, read: (moment: Moment) => Part): Part | undefined {
  const past = useIsPast();
  return useShownMoment((shown) =>
    past && shown.sessionId === sessionId && shown.moment ? read(shown.moment) : undefined,
  );
}

export const formatMoment = ({ time, seq }: Moment) => (seq === undefined ? new Date(time).toISOString() : String(seq));

/** Browsers limit how often a page may change its address. */
const urlUpdateDelay = 400;
let urlUpdateTimer: ReturnType<typeof setTimeout> | undefined;

/** Moves the session that is on show to a moment. */
export function showMoment(sessionId: string, moment: Moment) {
  useShownMoment.setState({ sessionId, moment });
  if (!new URLSearchParams(location.search).has("at")) return writeMomentToUrl(false);
  urlUpdateTimer ??= setTimeout(() => writeMomentToUrl(true), urlUpdateDelay);
}

function writeMomentToUrl(replace: boolean) {
  cancelUrlUpdate();
  const { sessionId, moment } = useShownMoment.getState();
  const query = new URLSearchParams(location.search);
  // The operator may have gone elsewhere meanwhile.
  if (!moment || query.get("session") !== sessionId || query.has("at") !== replace) return;
  useShownMoment.setState({ inUrl: formatMoment(moment) });
  navigateTo(withParams({ at: formatMoment(moment) }), { replace });
}

export function cancelUrlUpdate() {
  clearTimeout(urlUpdateTimer);
  urlUpdateTimer = undefined;
}

/** Opens any session at a moment. */
export function openMoment(sessionId: string, moment: Moment, tab?: string) {
  cancelUrlUpdate();
  useShownMoment.setState({ sessionId, moment, inUrl: formatMoment(moment) });
  navigateTo(momentLink(sessionId, formatMoment(moment), tab));
}

export function returnToLive() {
  cancelUrlUpdate();
  navigateTo(withParams({ at: undefined }));
}
