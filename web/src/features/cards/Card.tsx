import type { ReactNode } from "react";

interface Props {
  title: string;
  count?: number;
  needsYou?: boolean;
  /** Shown when there are no children. */
  empty?: string;
  children?: ReactNode;
}

export function Card({ title, count, needsYou, empty, children }: Props) {
  return (
    <section className={needsYou ? "card needs-you" : "card"} aria-label={title}>
      <h3 className="caption">{count ? `${title} · ${count.toLocaleString("en")}` : title}</h3>
      {children || <p className="dim">{empty}</p>}
    </section>
  );
}
