import { useEffect } from "react";
import { useAttentionCount } from "../../state/sessions/store";

/** Shows the number of sessions that need attention in the browser tab's title and icon. */
export function useTabBadge(title?: string) {
  const count = useAttentionCount();
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ""}${title ? `${title} · ` : ""}Andon`;
    return () => {
      document.title = "Andon";
    };
  }, [count, title]);
  useEffect(() => {
    showIcon(count);
    return () => showIcon(0);
  }, [count]);
}

function showIcon(count: number) {
  const icon = `data:image/svg+xml,${encodeURIComponent(iconOf(count))}`;
  document.querySelector("link[rel=icon]")?.setAttribute("href", icon);
}

function iconOf(count: number): string {
  const lamp = `<rect x="4" y="4" width="24" height="24" rx="5" transform="rotate(45 16 16)" fill="${count > 0 ? "#f5b83d" : "#7aa2ff"}"/>`;
  const digits = `<text x="16" y="23" text-anchor="middle" font-family="sans-serif" font-weight="700" font-size="19" fill="#0e1013">${count > 9 ? "9+" : count}</text>`;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">${lamp}${count > 0 ? digits : ""}</svg>`;
}
