import { useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import type { Transcript } from "./transcript";

const estimatedRowHeight = 64;
/** A scroll position within this many pixels of the end counts as the end. */
const endTolerance = 4;

/**
 * Virtualizes the chat's rows. It follows the end until the reader scrolls up, and keeps the
 * position between visits.
 */
export function useChatScroll(rows: readonly { key: string }[], scrollPosition: Transcript["scrollPosition"]) {
  const scroller = useRef<HTMLElement>(null);
  const lastTop = useRef(0);
  const [following, setFollowing] = useState(scrollPosition.offset === undefined);

  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? "", [rows]),
    estimateSize: () => estimatedRowHeight,
    initialMeasurementsCache: scrollPosition.sizes,
    initialOffset: () => scrollPosition.offset ?? rows.length * estimatedRowHeight,
    anchorTo: "end",
    overscan: 4,
    paddingStart: 10,
    paddingEnd: 10,
  });

  const follow = () => {
    const element = scroller.current;
    if (!element || scrollPosition.offset !== undefined) return;
    element.scrollTop = element.scrollHeight;
    lastTop.current = element.scrollTop;
  };
  useLayoutEffect(follow);

  const onResize = useEffectEvent(follow);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => onResize());
    if (scroller.current) observer.observe(scroller.current);
    return () => {
      observer.disconnect();
      scrollPosition.sizes = virtualizer.takeSnapshot();
    };
  }, [scrollPosition, virtualizer]);

  const onScroll = () => {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    // The virtualizer learns a row's new size slightly before the DOM has it.
    const toEnd = Math.min(scrollHeight, virtualizer.getTotalSize()) - scrollTop - clientHeight;
    if (toEnd <= endTolerance) scrollPosition.offset = undefined;
    else if (scrollPosition.offset !== undefined || scrollTop < lastTop.current) scrollPosition.offset = scrollTop;
    lastTop.current = scrollTop;
    setFollowing(scrollPosition.offset === undefined);
  };

  const goToEnd = () => {
    scrollPosition.offset = undefined;
    setFollowing(true);
    follow();
  };
  return { scroller, virtualizer, onScroll, following, goToEnd };
}
