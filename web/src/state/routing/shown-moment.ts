// The moment of a session's past that is being shown. The URL has it too, but lags behind while the moment is moving.
import { create } from "zustand";
import type { Moment } from "../derived/moment";
import { momentLink, withParams } from "./links";
import { navigateTo, useRoute } from "./route";

/** The shown moment. `inUrl` is the value that the URL's `at` parameter had when the URL last matched the moment. */
export const useShownMoment = create<{ sessionId?: string; moment?: Moment; inUrl?: string }>(() => ({}));

/**
 * Returns whether the URL has a moment. The moment itself may still be unknown, because finding it
 * can take a request.
 */
export const useIsPast = () => useRoute().at !== undefined;

/** Selects a value from the shown moment, so that a component renders only when that value changes. */
export function useMoment<Part>(sessionId: string, read: (moment: Moment) => Part): Part | undefined {
  const past = useIsPast();
  return useShownMoment((shown) =>
    past && shown.sessionId === sessionId && shown.moment ? read(shown.moment) : undefined,
  );
}

export const formatMoment = ({ time, seq }: Moment) => (seq === undefined ? new Date(time).toISOString() : String(seq));

/** Browsers limit how often a page may change its URL. */
const urlUpdateDelay = 400;
let urlUpdateTimer: ReturnType<typeof setTimeout> | undefined;

/** Shows a moment of the session that is already open. */
export function showMoment(sessionId: string, moment: Moment) {
  useShownMoment.setState({ sessionId, moment });
  if (!new URLSearchParams(location.search).has("at")) return writeMomentToUrl(false);
  urlUpdateTimer ??= setTimeout(() => writeMomentToUrl(true), urlUpdateDelay);
}

function writeMomentToUrl(replace: boolean) {
  cancelUrlUpdate();
  const { sessionId, moment } = useShownMoment.getState();
  const query = new URLSearchParams(location.search);
  // The user may have navigated elsewhere in the meantime.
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
